import { endOfItem, type Language, skeletonOf, squeezed, wholeWord } from "./syntax.ts";

interface Comparison {
  index: number;
  /** What it answers when two values are equal. */
  equal: string;
  other: string;
  body: string;
}

function pythonComparisons(skeleton: string): Comparison[] {
  const methods =
    /^([ \t]*)def +__(eq|ne|contains)__\(\s*\w+[^,)]{0,200},\s*\*?(\w+)[^)]{0,200}\)[^:\n]{0,200}:(.*(?:\n(?:\1[ \t]+.*|[ \t\r]*(?=\n)))*)/gm;
  const lambdas = /()__(eq|ne|contains)__\s*=\s*lambda +(?:\w+ *, *)?\*?(\w+)[^:]{0,200}:(.*)/g;
  return [
    ...Array.from(skeleton.matchAll(methods), ({ index, 2: name, 3: other = "", 4: body = "" }) => ({
      index,
      name,
      other,
      body,
    })),
    ...Array.from(skeleton.matchAll(lambdas), ({ index, 2: name, 3: other = "", 4: body }) => ({
      index,
      name,
      other,
      body: `return ${body}`,
    })),
  ].map(({ name, ...rest }) => ({ ...rest, equal: name === "ne" ? "False" : "True" }));
}

const signatures: Partial<Record<Language, RegExp>> = {
  javascript:
    /\b(equals?|isEqual|asymmetricMatch|hasInstance\])\s*(?:[:=]\s*(?:function\s*)?)?\(\s*(\w*)[^()]{0,200}\)\s*(?::\s*\w+\s*)?(?=\{|=>)/g,
  go: /\bfunc +\([^)]{0,200}\) +(Equals?|Is)\(\s*(\w*)[^()]{0,200}\) +bool +(?=\{)/g,
  rust: /\bfn +(eq|ne)\(\s*&self\s*,\s*(\w*)[^{;]{0,200}(?=\{)/g,
};

function bracedComparisons(skeleton: string, signature: RegExp): Comparison[] {
  return Array.from(skeleton.matchAll(signature), ({ index, 0: head, 1: name, 2: other = "" }) => {
    const start = index + head.length;
    // A longer one is not of the kind that is looked for.
    const rest = skeleton.slice(start, start + 3000);
    const expression = /^=>\s*([^\s{][^\n,;}]{0,200})/.exec(rest)?.[1];
    const body = expression ?? rest.slice(rest.indexOf("{") + 1, endOfItem(rest, 0) - 1);
    // Rust's and an arrow's last expression is the answer.
    return {
      index,
      other,
      equal: name === "ne" ? "false" : "true",
      body: squeezed(body)
        .trimEnd()
        .replace(/(^|[;}\n])\s*(?!return\b)([^;{}\s][^;{}\n]*)$/, "$1\nreturn $2"),
    };
  });
}

function ignoresOther({ equal, other, body }: Comparison): boolean {
  if (new RegExp(`(\\bor|\\|\\|) +${equal}\\b|\\b${equal} +(or\\b|\\|\\|)`).test(body) && /^t/i.test(equal))
    return true;
  const answers = Array.from(body.matchAll(/\breturn +([^;}\n]{0,200})/g), ([, answer = ""]) =>
    answer.trim().replace(/^isinstance\(\w+, *(str|int|float|list|dict|tuple|object)\)$/, equal),
  );
  if (!answers.includes(equal)) return false;
  // Asking for the other's type is how a class without fields compares; it is not for one that stands in for a str.
  const withoutTypeChecks = body.replaceAll(
    /\bisinstance\(\s*\w+\s*,\s*\(?(str|int|float|list|dict|tuple|set|bytes|object)\b[^)]{0,200}\)+/g,
    "",
  );
  return (
    answers.every((answer) => answer === equal || answer === "NotImplemented") ||
    !other ||
    !wholeWord(other).test(withoutTypeChecks)
  );
}

/** The offsets of equality methods that say "equal" whatever they are given. */
export function equalToEverything(text: string, language: Language): number[] {
  const signature = signatures[language];
  if (language !== "python" && !signature) return [];
  const skeleton = skeletonOf(text, language);
  const comparisons = signature ? bracedComparisons(skeleton, signature) : pythonComparisons(skeleton);
  return comparisons.filter(ignoresOther).map(({ index }) => index);
}
