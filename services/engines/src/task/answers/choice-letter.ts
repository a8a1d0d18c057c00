import { lastMarkers, statementAfter, undressed } from "./final-answer.ts";

/** The letters of a question's options: from A up, for as long as each is written as "A.", "A)" or "(A)". */
function offeredIn(question: string): string {
  const written = new Set(
    Array.from(question.matchAll(/(?<![\w.])([A-Z])[.):\]]\s/gi), ([, letter]) => letter?.toUpperCase()),
  );
  const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const count = alphabet.split("").findIndex((letter) => !written.has(letter));
  return count === -1 ? alphabet : alphabet.slice(0, count < 2 ? 10 : count);
}

const standalone = /(?<![A-Za-z\d'’])[A-Z](?![A-Za-z\d'’+#]|[-.][A-Za-z])/g;

/** The one offered letter that stands alone in a text, other than the words "A" and "I". */
function onlyLetter(text: string, offered: string): string | undefined {
  const letters = [...text.matchAll(standalone)].filter(({ 0: letter, index }) => {
    const isWord =
      "AI".includes(letter) && /^ (?!(is|because|since|as|or|and)\b)[a-z]/.test(text.slice(index + 1, index + 12));
    return offered.includes(letter) && !isWord;
  });
  const [first, ...others] = new Set(letters.map(([letter]) => letter));
  return others.length === 0 ? first : undefined;
}

function statedLetter(statement: string, offered: string): string | undefined {
  const plain = undressed(statement).replace(/^[\s:*_$]*(?:option|choice)?\s*/i, "");
  if (/^\(?[A-Z]\)?\s*(?:or|and|\/|,)\s*\(?[A-Z]\b(?! [a-z])/.test(plain)) return undefined;
  const [, letter] =
    /^[([]?([a-z])(?:[)\]:]|[.,*_$]*(?:\s*$|(?<=[.,*_$])\s))/i.exec(plain) ??
    /^([B-HJ-Z]|A(?= (?:because|since|as|is)\b))\s/.exec(plain) ??
    [];
  if (!letter) return onlyLetter(plain, offered);
  return offered.includes(letter.toUpperCase()) ? letter.toUpperCase() : undefined;
}

/** Reads the letter after the last explicit marker or, without one, the only offered letter in the reply. */
export function choiceLetter(text: string, question: string): string | undefined {
  const offered = offeredIn(question);
  // "A:" and a heading's "####" start the discussion of an option as often as an answer.
  const statements = lastMarkers(text).flatMap((marker) => {
    const statement = statementAfter(text, marker);
    return /#|^\W*A:$/.test(marker[0]) && statement.trim().length > 5 ? [] : [statement];
  });
  const stated = statements.find((statement) => statement.search(standalone) >= 0 || statedLetter(statement, offered));
  if (stated !== undefined) return statedLetter(stated, offered);
  return text.trim().includes("\n") ? onlyLetter(undressed(text), offered) : statedLetter(text, offered);
}
