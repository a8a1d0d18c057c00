/** Reads JSON that a service of ours wrote from a checked value. Anything else goes through its schema. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- naming the type is the point
export function trustedJson<T>(text: string): T {
  return JSON.parse(text);
}
