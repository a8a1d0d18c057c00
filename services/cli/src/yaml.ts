import { formatBytes, limits, messageOf, RunassayError } from "@runassay/core";
import { type Document, isScalar, Lexer, parseAllDocuments, visit, YAMLError } from "yaml";

/** The library's own check takes the square of a map's size. */
function requireUniqueKeys(document: Document, text: string): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const { value, range } of items.map(({ key }) => key).filter(isScalar)) {
        if (seen.has(String(value)))
          throw new Error(`Map keys must be unique, at line ${text.slice(0, range?.[0]).split("\n").length}.`);
        seen.add(String(value));
      }
    },
  });
}

/** The values of a YAML file's documents. */
export function parseYaml(text: string, file: string): unknown[] {
  const tooLarge = (problem: string): RunassayError => new RunassayError("TOO_LARGE", `${file} ${problem}.`);
  if (!new Lexer().lex(text).drop(limits.yamlTokens).next().done)
    throw tooLarge(`has over ${limits.yamlTokens} YAML tokens. Write it as JSON`);
  let length = 0;
  function counted(_: unknown, value: unknown): unknown {
    length += typeof value === "string" ? value.length : 1;
    if (length > limits.specBytes) throw tooLarge(`holds over ${formatBytes(limits.specBytes)}, with its aliases`);
    return value;
  }
  try {
    return parseAllDocuments(text, { uniqueKeys: false }).map((document) => {
      if (document.errors[0]) throw document.errors[0];
      requireUniqueKeys(document, text);
      return document.toJS({ maxAliasCount: limits.yamlAliases, reviver: counted });
    });
  } catch (cause) {
    if (cause instanceof RunassayError) throw cause;
    const reason = messageOf(cause);
    if (reason.startsWith("Excessive alias"))
      throw tooLarge(`repeats a value over ${limits.yamlAliases} times by aliases`);
    if (cause instanceof RangeError || (cause instanceof YAMLError && cause.code === "RESOURCE_EXHAUSTION"))
      throw tooLarge(`nests over ${limits.jsonDepth} deep`);
    throw new RunassayError("INVALID_INPUT", `${file} is not valid YAML or JSON: ${reason}`);
  }
}
