/** A signed number: digits with thousands separators, a decimal part, and an exponent or a denominator. */
const number = String.raw`(?:(?<![\w)])-\s?(?=[$€£¥₩₹])|(?<![\w)])-)?[$€£¥₩₹]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:e[+-]?\d+|\/\d+)?`;
const anyNumber = new RegExp(String.raw`(?<![A-Za-z\d_^.])${number}`, "g");
const leadingNumber = new RegExp(
  String.raw`^(?:about |approximately |[≈~] ?)?(${number})(?=$|[\s%°,.;]|[a-z]{2,}|[^ -~])`,
  "i",
);

/** Each marker ends where its answer starts. */
export const answerMarkers = new RegExp(
  [
    String.raw`\\boxed\s*\{`,
    String.raw`^[ \t]*####(?!#)`,
    String.raw`\banswer[*_ ]{0,4}[:：]`,
    String.raw`\banswer (?:is|should be|would be)\b:?(?! not\b)`,
    String.raw`(?:答案|정답)(?:是|为|은)?[:：]?`,
    String.raw`^[ \t*]*(?-i:A):`,
  ].join("|"),
  "gim",
);

function plainNumber(written: string): string {
  const [, sign = "", whole = "", fraction = "", tail = ""] =
    /^(-?)0*(\d*)(?:\.(\d*))?(.*)$/.exec(written.replace(/[$€£¥₩₹,\s]/g, "")) ?? [];
  const decimals = fraction.slice(0, fraction.search(/(?<!0)0*$/));
  const digits = `${whole || "0"}${decimals && `.${decimals}`}`;
  return `${digits === "0" ? "" : sign}${digits}${tail}`;
}

/** Without Markdown's and LaTeX's dress. */
export function undressed(text: string): string {
  return text
    .replace(/(?<=\d)(?=[¼-¾⅐-⅞]|\\[dt]?frac\{\d)/g, " ")
    .replace(/(?<=\d)(?=[⁰¹²³⁴-⁹⁻])/g, "^")
    .normalize("NFKC")
    .replace(/\\[dt]?frac\{(-?\d+)\}\{(\d+)\}/g, "$1/$2")
    .replace(/\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}/g, "$1")
    .replace(/\{,\}/g, ",")
    .replace(/\\[()[\],!]|\*\*|__|`|\\(?=[$%])/g, "")
    .replace(/[−–](?=[\d$])/g, "-")
    .replace(/⁄/g, "/");
}

function numbersIn(text: string): string[] {
  return (text.match(anyNumber) ?? []).filter((written) => /\d/.test(written)).map(plainNumber);
}

const amount = String.raw`(?<![\w.,])\d[\d,]{0,20}(?:\.\d{1,20})?`;
/** Units that share one quantity, such as hours and minutes. */
const unitFamilies = [
  "years?|months?|weeks?|days?|h(?:ours?|rs?)?|min(?:ute)?s?|sec(?:ond)?s?|[ms]",
  "miles?|yards?|yds?|feet|foot|ft|inch(?:es)?|in",
  "k?m|cm|mm|(?:kilo|centi|milli)?met(?:er|re)s?",
  "stones?|pounds?|lbs?|ounces?|oz",
  "k?g|(?:kilo)?grams?",
  "gallons?|quarts?|pints?|cups?|m?l|(?:milli)?lit(?:er|re)s?",
  "dollars?|euros?|pounds?|cents?|pence",
];
const month = "(?:January|February|March|April|May|June|July|August|September|October|November|December)";
const day = String.raw`\b\d\d?(?:st|nd|rd|th)?`;

/** What is written with several numbers, or with more than its number, and is one value. */
const compound = new RegExp(
  `((?:(?<![\\w)])-)?(?:${[
    ...unitFamilies.map((units) => {
      const part = `${amount} ?(?:${units})\\b`;
      return `${part}(?:,?(?: and)? ${part}){1,4}`;
    }),
    String.raw`${day} (?:of )?${month}(?:,? \d{4})?|${month} ${day}(?:,? \d{4})?\b|\b\d{4}-\d\d-\d\d|\b\d\d?/\d\d?/\d{4}`,
    String.raw`${amount}(?:(?::\d{1,9}){1,3}| \d{1,9}/\d{1,9}|['′] ?\d\d?|(?: \d{3}){1,6}\b| or ${amount}| (?:thousand|[mb]illion)\b)`,
    String.raw`(?:${amount} ?[×x*] ?)?${amount}\^\{?-?\d{1,9}\}?|(?:${amount})?(?:√\d{1,20}|π)`,
  ].join("|")}))`,
);

/**
 * A closing sentence often ends by repeating the question, as in "she earns $90 in 4 weeks". So of
 * its numbers after any "=", the last that the question did not give is taken, if there is one.
 */
function lastNumber(text: string, question: string): string | undefined {
  const clauses = undressed(text).split(/[=\n]|[.!?]\s/);
  const values = valuesIn(clauses.findLast((clause) => numbersIn(clause).length > 0) ?? "");
  const given = new Set(values.length > 1 ? valuesIn(undressed(question)) : []);
  return values.findLast((each) => !given.has(each)) ?? values.at(-1);
}

/** A text's numbers in order, with each compound as one. */
function valuesIn(text: string): string[] {
  const pieces = text.split(compound);
  return pieces.flatMap((piece, at) => (at % 2 === 0 ? numbersIn(piece) : plainAnswer(piece)));
}

/** What follows a marker: the rest of its braces or its line, or else the next line. */
export function statementAfter(text: string, marker: RegExpExecArray): string {
  const rest = text.slice(marker.index + marker[0].length).slice(0, 2000);
  if (!marker[0].endsWith("{")) return rest.split("\n").find((line) => /[\p{L}\p{N}]/u.test(line)) ?? "";
  let depth = 1;
  for (const { 0: brace, index } of rest.matchAll(/[{}]/g)) {
    depth += brace === "{" ? 1 : -1;
    if (depth === 0) return rest.slice(0, index);
  }
  return "";
}

/** The last markers first. A reply that repeats itself without end is not read to its start. */
export function lastMarkers(text: string): RegExpExecArray[] {
  return [...text.matchAll(answerMarkers)].slice(-20).toReversed();
}

const trimmed = (text: string): string =>
  text.replace(/^[\s:*"'“$]+/, "").replace(/(?<![\s.。!*"'”$])[\s.。!*"'”$]+$/, "");

/** As in "x = 1, y = 3", where "x = 1 + 2 = 3" is one. */
const assignments = /=[^=]*(?:,(?!\d{3})|;|\b(?:and|or)\b|\\q?quad|\d [a-z] ?(?==))[^=]*=/i;
/** Where an answer ends and its reasons begin. */
const explanation = /\b(?:because|since)\b|, (?:for|as|which)\b|[.!] (?=[A-Z][a-z])| \((?=[^()]*[a-z]{4})/;
const unitWithPower = /(?<![a-z])(?:[kcm]?m|ft|in|yd|mi|s|units?)\^?\{?[23](?!\d)/g;
const mathematics = /[\d\p{Sm}^\\]|(?![μΩ])\p{Script=Greek}|\b(?:pi|sqrt)\b/u;

/** A statement that opens with a number is that number, or has several parts that all count. */
function quantityOf(statement: string): { value?: string; hasParts?: boolean } {
  if (assignments.test(statement)) return { hasParts: true };
  const result = trimmed(statement.slice(statement.lastIndexOf("=") + 1));
  const leading = leadingNumber.exec(result);
  if (!leading?.[1] || !/\d/.test(leading[1])) return {};
  const [rest = ""] = result.slice(leading[0].length).split(explanation);
  if (/^\s*[-*/]/.test(rest) || mathematics.test(rest.replace(unitWithPower, ""))) return { hasParts: true };
  return { value: plainNumber(leading[1]) + (/^ (?:thousand|[mb]illion)\b/.exec(rest)?.[0] ?? "") };
}

/** A short answer in the form that is voted on: a number if it is one, with or without a unit; otherwise its words. */
export function plainAnswer(statement: string): string {
  const whole = trimmed(undressed(statement));
  const { value } = quantityOf(whole);
  if (value) return value;
  const letter = /^\(?([a-z])\)?$/i.exec(whole)?.[1];
  return (
    letter?.toUpperCase() ??
    whole
      .toLowerCase()
      .replace(/\s+/g, " ")
      .replace(/ ?= ?/g, " = ")
      .replace(/,(?=[a-z])/g, ", ")
  );
}

export const isNumeric = (answer: string): boolean => /^-?[\d.]+(e[+-]?\d+|\/\d+)?$/.test(answer);

/** A statement of more words than this is a sentence that holds its answer, if it has a number. */
const answerWords = 3;

/** Reads the last explicit answer in a reply, or else its last number. */
export function finalAnswer(text: string, question = ""): string | undefined {
  return wholeAnswer(text, question)?.slice(0, 500).toWellFormed();
}

function wholeAnswer(text: string, question: string): string | undefined {
  for (const marker of lastMarkers(text)) {
    const answer = plainAnswer(statementAfter(text, marker));
    if (isNumeric(answer)) return answer;
    // "####" also starts a Markdown heading.
    if (!answer || (marker[0].includes("#") && !isLastLine(text, marker.index))) continue;
    const isSentence = (answer.match(/\p{L}{2,}/gu)?.length ?? 0) >= answerWords && !marker[0].endsWith("{");
    if (!isSentence || quantityOf(answer).hasParts) return answer;
    return lastNumber(text.slice(marker.index), question) ?? answer;
  }
  const bare = text.length < 20 ? plainAnswer(text) : "";
  return /^[A-Z]$/.test(bare) ? bare : lastNumber(text, question);
}

function isLastLine(text: string, index: number): boolean {
  return !text.slice(index).trim().includes("\n");
}
