import type * as z from "zod";

/** All that the services need to know of a kind of work. Its logic lives in its engine. */
export interface Kind<Spec = unknown> {
  readonly spec: z.ZodType<Spec>;
  /** Who may lease the run: in a cluster, the pods of the Engine of this name. */
  pool(spec: Spec): string;
  /** How long one attempt may take in all. */
  timeoutSeconds(spec: Spec): number;
  /** Whether the verdict NOT_RUN falls short of what the caller asked for. */
  checkRequested(spec: Spec): boolean;
  /** Stored inputs that must exist at admission, and that the engine may read. */
  digests?(spec: Spec): string[];
  /** Collections that the engine may search. */
  collections?(spec: Spec): string[];
  /** Which of the tenant's credentials travel with the lease. */
  readonly credentials?: CredentialPurpose;
  /** The same, on one machine only: there the engine itself does what a child does for it in a cluster. */
  readonly localCredentials?: CredentialPurpose;
  /** Throws if the credentials that the run would get cannot serve it. Such a run is not admitted. */
  checkCredentials?(spec: Spec, credentials: Credentials): void;
  /** Whether it runs code that is not ours, so that a pod gets one such lease, ever. */
  readonly singleUse?: boolean;
  /** How many such runs one process holds at once. By default, one for each core. */
  readonly concurrency?: number;
}

/** `model` keys reach providers; `source` ones reach git hosts and package registries. */
export type CredentialPurpose = "model" | "source";

/** Secrets by the name of the variable that would usually hold them. */
export type Credentials = Record<string, string>;

export function defineKind<Schema extends z.ZodType>(
  kind: Omit<Kind<z.output<Schema>>, "spec"> & { readonly spec: Schema },
): typeof kind {
  return kind;
}
