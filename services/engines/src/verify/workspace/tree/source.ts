import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type SpecOf, toolchainOf } from "@runassay/core";
import { trustedJson } from "@runassay/mesh";
import { runPrepareStep } from "../prepare-step.ts";
import type { Site } from "../site.ts";
import { WorkspaceError } from "../workspace.ts";
import { unpack } from "./archive.ts";
import { Base, type Index } from "./base.ts";
import { type Entries, type Entry, entryOf } from "./entries.ts";
import { fetchCommit } from "./fetch.ts";
import { commitEntries, GitError, gitLine, type Repository } from "./git.ts";
import { gitTreeOf, type HashName } from "./git-tree.ts";
import { writeEntries } from "./write.ts";

/** A source's times mean nothing, and a packed `.git` is no part of its tree. */
async function* sourceOnly(entries: Entries): AsyncIterable<Entry> {
  for await (const entry of entries) {
    if (/(^|\/)\.git(\/|$)/i.test(entry.path)) continue;
    yield "mtimeMs" in entry ? { ...entry, mtimeMs: undefined } : entry;
  }
}

async function writeIndexed(site: Site, folder: string, entries: Entries, hashName: HashName = "sha1"): Promise<Index> {
  const listing = await writeEntries(folder, sourceOnly(entries), { hashName, signal: site.job.signal });
  const files = [...listing].flatMap(([path, { mode }]): Index["files"] => (mode === "160000" ? [] : [[path, mode]]));
  return { gitTree: gitTreeOf(listing, hashName), files };
}

async function unkeptBase(site: Site, entries: Entries): Promise<Base> {
  const folder = site.scratch.folder();
  return new Base(folder, await writeIndexed(site, folder, entries));
}

/** On a machine with a cache folder, a source that cannot change is written once. */
async function keptBase(
  site: Site,
  name: string,
  fill: (folder: string) => Promise<Index>,
  gitCommit?: string,
): Promise<Base> {
  const kept = await site.folders.obtain(["base", site.job.tenant, name], async (folder) => {
    mkdirSync(join(folder, "files"));
    writeFileSync(join(folder, "index.json"), JSON.stringify(await fill(join(folder, "files"))));
  });
  return new Base(join(kept, "files"), trustedJson<Index>(readFileSync(join(kept, "index.json"), "utf8")), gitCommit);
}

function commitBase(site: Site, origin: string, repository: Repository, commit: string): Promise<Base> {
  async function fill(folder: string): Promise<Index> {
    const index = await writeIndexed(
      site,
      folder,
      commitEntries(repository, commit),
      commit.length === 64 ? "sha256" : "sha1",
    );
    if (index.gitTree === (await gitLine(repository, "rev-parse", `${commit}^{tree}`))) return index;
    throw new GitError("its files do not add up to its tree, as happens with a name that is not UTF-8");
  }
  return keptBase(site, `${origin} ${commit}`, fill, commit).catch((cause: unknown) => {
    if (!(cause instanceof GitError)) throw cause;
    throw new WorkspaceError(
      { code: "SOURCE_UNUSABLE", message: `Could not read ${commit}: ${cause.message}.` },
      { cause },
    );
  });
}

export function archiveBase(site: Site, digest: string, gitCommit?: string): Promise<Base> {
  return keptBase(site, digest, (folder) => writeIndexed(site, folder, unpack(site.job.read(digest))), gitCommit);
}

type GitSource = NonNullable<SpecOf<"verify">["source"]["git"]>;

/** A sealed pod reaches no git host, so another pod fetches. A commit that the tenant has fetched needs none. */
async function baseFetchedElsewhere(site: Site, git: GitSource, toolchain: string): Promise<Base> {
  const known = await site.blobs.find(["commit", git.url, git.ref], (digest) => archiveBase(site, digest, git.ref));
  if (known) return known;
  const { digest, result } = await runPrepareStep(site.job, "fetch", { step: "fetch", toolchain, git });
  const commit = String(result?.commit);
  await site.blobs.remember(["commit", git.url, commit], digest);
  return archiveBase(site, digest, commit);
}

export async function obtainBase(site: Site, spec: SpecOf<"verify">): Promise<Base> {
  const { files = {}, archive, git } = spec.source;
  const { job, host } = site;
  if (archive) return archiveBase(site, archive);
  if (!git) {
    const entries = Object.entries(files).map(([path, text]) =>
      entryOf(path, { mode: "100644", content: Buffer.from(text) }),
    );
    return unkeptBase(site, entries);
  }
  if (host.checkout && git.url === pathToFileURL(host.checkout.root).href) {
    return commitBase(site, git.url, { cwd: host.checkout.root, env: job.env, signal: job.signal }, git.ref);
  }
  job.progress(`Fetching ${git.ref}`);
  if (site.inPod) return baseFetchedElsewhere(site, git, toolchainOf(spec));
  const { repository, commit } = await fetchCommit(git, site.scratch.folder(), site);
  return commitBase(site, git.url, repository, commit);
}
