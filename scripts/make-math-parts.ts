// Does what the first use of the atlas and convex engines would, so that no test waits for it.
// The parts stay in the user's cache, where every clone finds them.
import { obtainCrates, rustVersion } from "@runassay/engines/convex/toolchain";
import { obtain, pythonPart } from "@runassay/engines/math/parts";

const maker = {
  env: process.env,
  signal: new AbortController().signal,
  progress: (message: string) => message.endsWith(")") || console.error(message),
};
await Promise.all([
  obtain(pythonPart("atlas"), maker).then(() => obtain(pythonPart("convex"), maker)),
  rustVersion(process.env).then((rustc) => obtainCrates(rustc, maker)),
]);
