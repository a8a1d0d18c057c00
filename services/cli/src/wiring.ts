import { InvalidArgumentError, type Command } from "commander";

/**
 * An action that loads its module only when it runs, so that no command pays for another's imports.
 * The function gets the command's arguments, then its options with the global ones.
 */
export function lazily<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (...args: never[]) => Promise<void>>>,
  name: Name,
): (this: Command) => Promise<void> {
  return async function () {
    await Reflect.apply((await load())[name], undefined, [...this.processedArgs, this.optsWithGlobals()]);
  };
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}
