/** The variables that are set and, by their names, hold or fetch a secret. */
export function secretVariables(): string[] {
  return Object.keys(process.env)
    .filter((name) => /(KEY|KEY_COMMAND|TOKEN|SECRET|PASSWORD|ACCOUNT_ID)$/.test(name) && process.env[name]?.trim())
    .toSorted();
}

/** For words that are not ours, such as a server's, which may repeat what it was sent. */
export function withoutSecrets(text: string): string {
  return secretVariables().reduce((rest, name) => {
    const value = process.env[name]?.trim() ?? "";
    return value.length < 6 ? rest : rest.replaceAll(value, `[${name}]`);
  }, text);
}
