/** By the kernel's number for an architecture, that of add_key. request_key and keyctl are the next two. */
const firstKeyCalls = [
  [0xc000003e, 248], // x86-64
  [0x40000003, 286], // i386
  [0xc00000b7, 217], // AArch64
  [0x40000028, 309], // Arm
] as const;

const [load, and, ifEqual, ifAbove, ifAtLeast, answer] = [0x20, 0x54, 0x15, 0x25, 0x35, 0x06];
const [callField, architectureField] = [0, 4];
const [allow, noSuchCall] = [0x7fff0000, 0x50000 + 38];
const withoutX32Flag = 0xbfffffff;

/** An instruction, and how many to skip if its test holds or does not. */
type Instruction = [operation: number, value: number, skipIfSo?: number, skipIfNot?: number];

/** A seccomp filter that refuses the keyring calls. No namespace parts a process from its user's session keyring. */
export function keyringFilter(): Buffer {
  const instructions = firstKeyCalls.flatMap(([architecture, first]): Instruction[] => [
    [load, architectureField],
    [ifEqual, architecture, 0, 5],
    [load, callField],
    [and, withoutX32Flag],
    [ifAtLeast, first, 0, 2],
    [ifAbove, first + 2, 1, 0],
    [answer, noSuchCall],
  ]);
  instructions.push([answer, allow]);
  const words = instructions.flatMap(([operation, value, so = 0, not = 0]) => [
    operation | (so << 16) | (not << 24),
    value,
  ]);
  return Buffer.from(new Uint32Array(words).buffer);
}
