import { SandboxError } from "../../../sandbox/command.ts";
import type { Site } from "../site.ts";
import { WorkspaceError } from "../workspace.ts";
import { openBubblewrapStage } from "./bubblewrap.ts";
import { openPodStage } from "./pod.ts";
import type { Stage } from "./stage.ts";
import { openUnfencedStage } from "./unfenced.ts";

interface Needs {
  /** The words of the commands, some of which name programs. */
  programs: string[];
  needsSeal: boolean;
}

function asFinding(code: string, say: (problem: string) => string): (cause: unknown) => never {
  return (cause) => {
    throw cause instanceof SandboxError ? new WorkspaceError({ code, message: say(cause.message) }, { cause }) : cause;
  };
}

function chooseStage(site: Site, { programs, needsSeal }: Needs, resources: AsyncDisposableStack): Promise<Stage> {
  if (site.inPod) return openPodStage(site, needsSeal, resources);
  return site.host.noSandbox ? openUnfencedStage(site, programs) : openBubblewrapStage(site, programs);
}

/** Never falls back to less isolation than was asked for. */
export async function openStage(site: Site, needs: Needs, resources: AsyncDisposableStack): Promise<Stage> {
  const otherwise = site.inPod
    ? ""
    : ' To run the tests with your own rights instead, pass --no-sandbox to "runassay verify".';
  const stage = await chooseStage(site, needs, resources).catch(
    asFinding("SANDBOX_UNAVAILABLE", (problem) => problem + otherwise),
  );
  const failed = asFinding("SANDBOX_FAILED", (problem) => `The sandbox failed: ${problem}`);
  return { ...stage, run: (scene, command) => stage.run(scene, command).catch(failed) };
}
