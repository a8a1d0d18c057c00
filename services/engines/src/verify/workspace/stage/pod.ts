import { existsSync } from "node:fs";
import { join } from "node:path";
import { pause } from "@runassay/mesh";
import { SandboxError } from "../../../sandbox/command.ts";
import { PodSandbox } from "../../../sandbox/pod.ts";
import { doubtAboutSeal } from "../../../sandbox/seal.ts";
import type { Site } from "../site.ts";
import { WorkspaceError } from "../workspace.ts";
import { Mirror } from "./mirror.ts";
import { sandboxPlaces, type Stage, writeTools } from "./stage.ts";

/** An answer from a host that is up takes far less than this. */
const firstSilenceMs = 500;
/** A seal that was seen is looked at again when a run arrives, in case the policy has gone since. */
const laterSilenceMs = 25;

interface Warm {
  sandbox: Promise<PodSandbox>;
  doubt: Promise<string | undefined>;
}

/** A pod has one sandbox container, whose supervisor starts once. */
const warmed = new Map<string, Warm>();

function volumesOf(env: NodeJS.ProcessEnv): { work: string; control: string } {
  const root = env.RUNASSAY_SANDBOX_ROOT ?? "/";
  return { work: join(root, "sandbox"), control: join(root, "runassay") };
}

function lookAtSeal(
  env: NodeJS.ProcessEnv,
  patience: { silenceMs: number; waitMs?: number; signal: AbortSignal },
): Promise<string | undefined> {
  const { RUNASSAY_SEAL_PROBE: probe, RUNASSAY_SEAL_CONTROL: control } = env;
  const waitMs = 1000 * Number(env.RUNASSAY_SEAL_WAIT_SECONDS ?? 30);
  if (probe && control) return doubtAboutSeal({ probe, control }, { waitMs, blindMs: waitMs, ...patience });
  return Promise.resolve(
    "The pod lacks RUNASSAY_SEAL_PROBE and RUNASSAY_SEAL_CONTROL, so it cannot check its NetworkPolicy.",
  );
}

function warmUp(env: NodeJS.ProcessEnv, signal: AbortSignal): Warm {
  const volumes = volumesOf(env);
  const warm = warmed.get(volumes.work) ?? {
    sandbox: PodSandbox.open(volumes, signal),
    doubt: lookAtSeal(env, { silenceMs: firstSilenceMs, signal }),
  };
  warmed.set(volumes.work, warm);
  // The run that comes is told of a failure.
  void Promise.allSettled([warm.sandbox, warm.doubt]);
  return warm;
}

/** The kubelet starts the agent even while it cannot pull the sandbox's image. Such a pod must take no run. */
export async function sandboxStarted(env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && !existsSync(join(volumesOf(env).work, "boot"))) await pause(50, signal);
}

/** Starts the supervisor and looks for the seal before a lease comes. Disposing lets the sandbox container end. */
export function warmPod(env: NodeJS.ProcessEnv): AsyncDisposable {
  const over = new AbortController();
  const { sandbox } = warmUp(env, over.signal);
  return {
    async [Symbol.asyncDispose]() {
      over.abort();
      (await sandbox.catch(() => undefined))?.[Symbol.dispose]();
    },
  };
}

async function confirmSeal({ job }: Site, warm: Warm): Promise<void> {
  const { env, signal } = job;
  const slow = setTimeout(() => job.progress("Waiting for the pod's NetworkPolicy to take hold"), 2 * firstSilenceMs);
  const earlier = await warm.doubt.finally(() => clearTimeout(slow));
  const message = await lookAtSeal(env, { silenceMs: earlier ? firstSilenceMs : laterSilenceMs, waitMs: 0, signal });
  if (message) throw new WorkspaceError({ code: "NETWORK_NOT_SEALED", message });
}

/** Runs commands in the pod's other container. With `needsSeal`, it exists only once the pod is seen to be sealed. */
export async function openPodStage(site: Site, needsSeal: boolean, resources: AsyncDisposableStack): Promise<Stage> {
  const { env, signal } = site.job;
  const { work, control } = volumesOf(env);
  const warm = warmUp(env, signal);
  const sandbox = resources.use(await warm.sandbox);
  if (needsSeal) await confirmSeal(site, warm);
  const mirror = new Mirror(work);
  const image = { image: env.RUNASSAY_SANDBOX_IMAGE, runtimeClass: env.RUNASSAY_RUNTIME_CLASS };
  return {
    places: sandboxPlaces,
    env: {},
    pythonRoots: [],
    isolation: { sandbox: "pod", network: needsSeal ? "sealed" : "open", ...image },
    toolchain: image,
    mostMemoryBytes: sandbox.mostMemoryBytes,
    async run(scene, command) {
      if (!sandbox.isIdle)
        throw new SandboxError("An earlier command broke the sandbox container. Submit the run again.");
      await writeTools(join(control, "tools"), scene);
      await mirror.show(scene);
      const ending = await sandbox.run(command);
      return { ending, folderOf: (name) => (sandbox.isIdle ? join(work, name) : undefined) };
    },
  };
}
