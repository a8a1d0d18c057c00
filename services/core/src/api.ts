import type { RunSpecInput } from "./kinds/registry.ts";
import type { Credentials } from "./kinds/kind.ts";
import type { KnowledgeApi } from "./knowledge.ts";
import type { Envelope, ReceiptKey } from "./receipt.ts";
import type { Artifact, Phase, Run, RunEvent, RunPage } from "./run.ts";

export interface WaitOptions {
  /** Answer when the run finishes, or after this long. */
  waitSeconds?: number;
  signal?: AbortSignal;
}

export interface SubmitOptions extends WaitOptions {
  idempotencyKey?: string;
  credentials?: Credentials;
}

export interface RunFilter {
  kind?: string;
  phase?: Phase;
  limit?: number;
  cursor?: string;
}

/** What one tenant can do, be the services in this process or behind REST. */
export interface Api {
  knowledge: KnowledgeApi;
  submit(spec: RunSpecInput, options?: SubmitOptions): Promise<Run>;
  getRun(id: string, options?: WaitOptions): Promise<Run>;
  listRuns(filter?: RunFilter): Promise<RunPage>;
  cancelRun(id: string): Promise<Run>;
  /** The events numbered above `after`. With `waitSeconds`, an unfinished run waits for its next one. */
  listEvents(id: string, options?: WaitOptions & { after?: number }): Promise<RunEvent[]>;
  listArtifacts(id: string): Promise<Artifact[]>;
  readArtifact(id: string, name: string, range?: { offset?: number; length?: number }): AsyncIterable<Uint8Array>;
  getReceipt(id: string): Promise<Envelope>;
  listReceiptKeys(): Promise<ReceiptKey[]>;
  /** Checks and stores a tar.gz, for use as `source.archive`. */
  uploadSource(archive: AsyncIterable<Uint8Array>): Promise<{ digest: string; sizeBytes: number }>;
}
