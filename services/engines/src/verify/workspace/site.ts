import { tmpdir } from "node:os";
import { join } from "node:path";
import { defaultTenant, type Credentials } from "@runassay/core";
import * as z from "zod";
import type { Job } from "../../job.ts";
import { Scratch } from "../../sandbox/scratch.ts";
import { sourceCredentialNames } from "./setup/network.ts";
import { BlobShelf, FolderShelf } from "./shelf.ts";

/** What the local command line may choose for a run, and a caller over the network may not. */
const HostOptions = z.object({
  noSandbox: z.boolean().optional(),
  /** Whether a git source may be a repository on this machine. */
  fileUrls: z.boolean().optional(),
  checkout: z
    .object({
      root: z.string(),
      /** Untracked files and folders that the tests may read, by their paths in the checkout. */
      dependencies: z.array(z.string()),
      /** Whether they may read the user's downloaded Go modules and crates too. */
      packageStores: z.boolean(),
    })
    .optional(),
  /** Files and folders outside the checkout that the tests may read. */
  mounts: z.array(z.string()).optional(),
});
export type HostOptions = z.output<typeof HostOptions>;

/** Where one job does its work. */
export interface Site {
  job: Job;
  host: HostOptions;
  /** Whether this is the agent container of a pod. */
  inPod: boolean;
  credentials: Credentials;
  scratch: Scratch;
  folders: FolderShelf;
  blobs: BlobShelf;
}

export function isPod(env: NodeJS.ProcessEnv): boolean {
  return env.RUNASSAY_SANDBOX === "pod";
}

export function openSite(job: Job, resources: AsyncDisposableStack): Site {
  const cache = job.cacheFolder && join(job.cacheFolder, "workspaces");
  const scratch = resources.use(new Scratch(cache ? join(cache, "scratch") : tmpdir()));
  // The variables are the machine owner's, and serve no other tenant.
  const own = (job.tenant === defaultTenant ? sourceCredentialNames : []).flatMap((name) => {
    const value = job.env[`RUNASSAY_${name}`];
    return value ? [[name, value]] : [];
  });
  return {
    job,
    host: HostOptions.parse(job.host ?? {}),
    inPod: isPod(job.env),
    credentials: { ...Object.fromEntries(own), ...job.credentials },
    scratch,
    folders: resources.use(new FolderShelf(cache ?? scratch.folder(), scratch)),
    blobs: new BlobShelf(job),
  };
}
