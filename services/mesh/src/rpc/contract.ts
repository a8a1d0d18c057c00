import type * as evidence from "../generated/runassay/v1/evidence.ts";
import type { KnowledgeDefinition } from "../generated/runassay/v1/knowledge.ts";
import type { LeasesDefinition } from "../generated/runassay/v1/leases.ts";
import type { OversightDefinition } from "../generated/runassay/v1/oversight.ts";
import type { PoolsDefinition } from "../generated/runassay/v1/pools.ts";
import type { RunsDefinition } from "../generated/runassay/v1/runs.ts";

export interface Codec<Message> {
  encode(message: Message): { finish(): Uint8Array };
  decode(bytes: Uint8Array): Message;
}

export interface Method<Request = unknown, Reply = unknown> {
  readonly name: string;
  readonly requestType: Codec<Request>;
  readonly requestStream: boolean;
  readonly responseType: Codec<Reply>;
  readonly responseStream: boolean;
}

/** A service of `proto/`, as ts-proto describes it. */
export interface Definition {
  readonly fullName: string;
  readonly methods: Readonly<Record<string, Method>>;
}

/** Who is calling over the network: a service by its certificate, or an engine, which has none. */
export type Caller = { service: string } | { service?: undefined; token: string | undefined };

export interface Call {
  signal?: AbortSignal | undefined;
  /** Set by the gRPC server. A call within the process has none. */
  caller?: Caller;
}

type Handler<M> =
  M extends Method<infer Request, infer Reply>
    ? (
        request: M extends { requestStream: true } ? AsyncIterable<Request> : Request,
        call?: Call,
      ) => M extends { responseStream: true } ? AsyncIterable<Reply> : Promise<Reply>
    : never;

/** What a service implements, and what a gRPC client of it offers: callers cannot tell the two apart. */
export type Service<D extends Definition> = { [Name in keyof D["methods"]]: Handler<D["methods"][Name]> };

export type Runs = Service<RunsDefinition>;
export type Leases = Service<LeasesDefinition>;
export type Pools = Service<PoolsDefinition>;
export type Oversight = Service<OversightDefinition>;
export type Blobs = Service<evidence.BlobsDefinition>;
export type Receipts = Service<evidence.ReceiptsDefinition>;
export type Knowledge = Service<KnowledgeDefinition>;
