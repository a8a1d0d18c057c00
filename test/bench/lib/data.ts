/** The folder of the public data sets, without which a study cannot run. */
export function requireData(data: string | undefined) {
  if (!data) throw new Error("This study needs --data DIR. docs/performance.md says what it holds.");
  return data;
}
