import * as z from "zod";
import { limits } from "../limits.ts";
import { Digest, Label } from "../names.ts";
import { defineKind } from "./kind.ts";
import { Source, VerifySpec } from "./verify.ts";

const { setup, workdir, env } = VerifySpec.shape;

/** The parts of a verify run that need the network. Each gets a pod of its own, so `setup` never meets a git credential. */
export const prepare = defineKind({
  spec: z.discriminatedUnion("step", [
    z.strictObject({ step: z.literal("fetch"), toolchain: Label, git: Source.shape.git.unwrap() }),
    z.strictObject({
      step: z.literal("setup"),
      toolchain: Label,
      archive: Digest,
      setup: setup.unwrap(),
      workdir,
      env,
    }),
  ]),
  pool: ({ toolchain }) => `prepare-${toolchain}`,
  timeoutSeconds: () => limits.prepareSeconds + 300,
  checkRequested: () => false,
  digests: (spec) => (spec.step === "setup" ? [spec.archive] : []),
  credentials: "source",
  singleUse: true,
});
