// Each way in, as its users take it.
import type { Run, RunSpecInput } from "@runassay/core";
import { runassay, type CliOptions } from "../../support/cli.ts";
import { connectMcp, httpTransport } from "../../support/mcp.ts";

export interface Door {
  /** The timed part: submits, and waits for the end. It gives a way to read the whole run. */
  submit(spec: RunSpecInput): Promise<() => Run | Promise<Run>>;
  /** Waits until what the last run used up has been replaced. */
  rest?(kind: string): Promise<unknown>;
}

export interface Server {
  url: string;
  key: string;
}

export const manifestOf = (spec: RunSpecInput) =>
  JSON.stringify({ apiVersion: "runassay.dev/v1alpha1", kind: "Run", metadata: { generateName: "bench-" }, spec });

export const remotely = ({ url, key }: Server): CliOptions => ({ env: { RUNASSAY_URL: url, RUNASSAY_API_KEY: key } });

export const cli = (options: CliOptions): Door => ({
  async submit(spec) {
    const ended = await runassay(["run", "-", "--json"], { ...options, input: manifestOf(spec) });
    return () => ended.json();
  },
});

export const rest = ({ url, key }: Server): Door => ({
  async submit(spec) {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const response = await fetch(`${url}/v1/runs?wait=120`, { method: "POST", headers, body: JSON.stringify(spec) });
    const run = await response.json();
    return () => run;
  },
});

const tools = {
  verify: "verify_patch",
  task: "run_task",
  ask: "ask",
  atlas: "atlas_verify_batch",
  convex: "cvx_solve_batch",
  yamada: "graph_yamada",
};

export async function mcp({ url, key }: Server): Promise<Door & AsyncDisposable> {
  const session = await connectMcp(httpTransport(`${url}/mcp?toolsets=runs,verify,task,knowledge,math`, key));
  // As a host does, and then the client checks each result against its tool's schema.
  await session.client.listTools();
  return {
    ...session,
    async submit(spec) {
      const [[kind, { operation: _, ...args }]] = Object.entries<any>(spec);
      let run = await session.call(tools[kind], args);
      while (!run.finishedAt) run = await session.call("get_run", { runId: run.id, waitSeconds: 50 });
      return () => run;
    },
  };
}
