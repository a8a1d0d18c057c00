import { execFile } from "node:child_process";
import { causeOf, messageOf } from "@runassay/core";
import * as z from "zod";
import { pinsOf, upstreams } from "./pins.ts";

/** `unknown` is for a source that answers, but has nothing to compare with the pin. */
export interface Sighting {
  source: "pypi" | "releases" | "tags" | "commits";
  status: "current" | "newer" | "unknown" | "unreachable";
  detail: string;
}

export interface UpdateReport {
  checkedAt: string;
  packages: { engine: string; package: string; pinned: string; sources: Sighting[] }[];
}

type Seen = Omit<Sighting, "source">;

const Releases = z.array(z.object({ tag_name: z.string(), draft: z.boolean(), prerelease: z.boolean() }));
const Tags = z.array(z.object({ name: z.string() }));
const Comparison = z.object({ ahead_by: z.number() });
const Commits = z.array(z.object({ sha: z.string() }));

async function read<T>(url: string, schema: z.ZodType<T>, token?: string): Promise<T> {
  const headers = { accept: "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(15_000) });
  if (!response.ok) throw new Error(`it answers with status ${response.status}`);
  const parsed = schema.safeParse(await response.json().catch(() => undefined));
  if (!parsed.success) throw new Error("its answer is not of the expected form");
  return parsed.data;
}

/** Asks pip, which knows the user's index and its credentials. */
function publishedVersions(name: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const args = [
    "-I",
    "-m",
    "pip",
    "index",
    "versions",
    name,
    "--ignore-requires-python",
    "--retries",
    "1",
    "--no-input",
  ];
  const options = { env: { ...env, PIP_DISABLE_PIP_VERSION_CHECK: "1", PIP_NO_CACHE_DIR: "1" }, timeout: 60_000 };
  return new Promise((resolve, reject) => {
    execFile("python3", args, options, (error, stdout, stderr) => {
      const versions = /^Available versions: (.*)$/m.exec(stdout)?.[1];
      if (versions) resolve(versions.trim().split(", "));
      else reject(new Error(`pip listed no version (${stderr.trim().split("\n").at(-1) || error?.message})`));
    });
  });
}

const versionIn = (name: string): string | undefined => /^v?(\d+(?:\.\d+)*(?:\.post\d+)?)$/.exec(name)?.[1];
const byVersion = new Intl.Collator("en", { numeric: true }).compare;

/** Names that are not of a final version are passed over. */
function newest(names: string[], pinned: string): Seen {
  const latest = names
    .flatMap((name) => versionIn(name) ?? [])
    .toSorted(byVersion)
    .at(-1);
  if (!latest) return { status: "unknown", detail: "It lists no final version." };
  return { status: byVersion(latest, pinned) > 0 ? "newer" : "current", detail: `The newest is ${latest}.` };
}

/** Compares each pinned package with what its makers have published. It installs and changes nothing. */
export async function scanUpdates(env: NodeJS.ProcessEnv): Promise<UpdateReport> {
  const github = (env.RUNASSAY_GITHUB_API_URL ?? "https://api.github.com").replace(/\/+$/, "");
  const packages = upstreams.map(async ({ engine, package: name, repository }) => {
    const pinned = pinsOf(engine)[name] ?? "";
    const ask = <T>(path: string, schema: z.ZodType<T>): Promise<T> =>
      read(`${github}/repos/${repository}/${path}`, schema, env.RUNASSAY_GITHUB_TOKEN);
    const tags = ask("tags?per_page=100", Tags).then((all) => all.map((tag) => tag.name));

    async function commits(): Promise<Seen> {
      const tag = (await tags).find((each) => versionIn(each) === pinned);
      if (!tag) {
        const [head] = await ask("commits?per_page=1", Commits);
        return { status: "unknown", detail: `No tag marks ${pinned}. The last commit is ${head?.sha.slice(0, 12)}.` };
      }
      const { ahead_by: count } = await ask(`compare/${tag}...HEAD?per_page=1`, Comparison);
      return { status: count > 0 ? "newer" : "current", detail: `${count} since ${tag}.` };
    }

    const looks: [Sighting["source"], Promise<Seen>][] = [
      ["pypi", publishedVersions(name, env).then((versions) => newest(versions, pinned))],
      [
        "releases",
        ask("releases?per_page=100", Releases).then((all) =>
          newest(
            all.flatMap((each) => (each.draft || each.prerelease ? [] : each.tag_name)),
            pinned,
          ),
        ),
      ],
      ["tags", tags.then((names) => newest(names, pinned))],
      ["commits", commits()],
    ];
    const sources = looks.map(async ([source, look]): Promise<Sighting> => {
      try {
        return { source, ...(await look) };
      } catch (error) {
        return { source, status: "unreachable", detail: `Not checked: ${messageOf(causeOf(error))}.` };
      }
    });
    return { engine, package: name, pinned, sources: await Promise.all(sources) };
  });
  return { checkedAt: new Date().toISOString(), packages: await Promise.all(packages) };
}
