import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pickVariables } from "../../../sandbox/toolchains.ts";
import { basicAuthorization, certificateVariables, proxyVariables } from "../setup/network.ts";
import type { Site } from "../site.ts";
import { WorkspaceError } from "../workspace.ts";
import { git, GitError, gitLine, type Repository } from "./git.ts";

const usualHosts = "github.com,gitlab.com,bitbucket.org,codeberg.org";

function checkHost(url: URL, env: NodeJS.ProcessEnv): void {
  const hosts = (env.RUNASSAY_GIT_HOSTS ?? usualHosts).split(/[\s,]+/).filter(Boolean);
  const origins = hosts.map((host) => URL.parse(host.includes("://") ? host : `https://${host}`)?.origin);
  if (/^https?:$/.test(url.protocol) && origins.includes(url.origin)) return;
  throw new WorkspaceError({
    code: "GIT_HOST_NOT_ALLOWED",
    message: `source.git.url: ${url.protocol}//${url.host} is not among the allowed git hosts (${hosts.join(", ") || "none"}). Upload an archive, or have the administrator add it to RUNASSAY_GIT_HOSTS.`,
  });
}

/** The first line of GIT_CREDENTIALS whose address is the repository's or leads to it. */
function authorizationFor(url: URL, lines = ""): string | undefined {
  const match = lines
    .split(/\s+/)
    .map((line) => URL.parse(line))
    .find((line) => {
      const scope = `${line?.pathname.replace(/(\.git)?\/?$/, "")}/`;
      return line?.origin === url.origin && `${url.pathname.replace(/\.git\/?$/, "")}/`.startsWith(scope);
    });
  return match ? basicAuthorization(match) : undefined;
}

/** Has git trust a private certificate authority beside the public ones. */
async function privateTrust({ job: { env }, credentials, scratch }: Site): Promise<NodeJS.ProcessEnv> {
  if (!credentials.CA_CERTIFICATES && (env.GIT_SSL_CAINFO || !env.NODE_EXTRA_CA_CERTS)) return {};
  const { getCACertificates } = await import("node:tls");
  const bundle = join(scratch.folder(), "authorities.pem");
  writeFileSync(bundle, [...getCACertificates(), credentials.CA_CERTIFICATES].join("\n"));
  return { GIT_SSL_CAINFO: bundle };
}

/** Fetches one commit into an empty folder, from an allowed host and with none of the user's git settings. */
export async function fetchCommit(
  source: { url: string; ref: string },
  folder: string,
  site: Site,
): Promise<{ repository: Repository; commit: string }> {
  const url = new URL(source.url);
  const { env, signal } = site.job;
  if (url.protocol !== "file:" || !site.host.fileUrls) checkHost(url, env);
  const authorization = authorizationFor(url, site.credentials.GIT_CREDENTIALS);
  const settings = Object.entries({
    "protocol.allow": "never",
    [`protocol.${url.protocol.slice(0, -1)}.allow`]: "always",
    // A redirect could lead off the list of hosts, and take the credential along.
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
    "fetch.unpackLimit": "1",
    "maintenance.auto": "false",
    ...(authorization && { "http.extraHeader": `Authorization: ${authorization}` }),
  });
  const repository = {
    cwd: folder,
    signal,
    env: {
      ...pickVariables(env, ["PATH", ...certificateVariables, ...proxyVariables]),
      ...(await privateTrust(site)),
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_DIR: folder,
      // Another user of the machine can read a command's arguments, but not its variables.
      GIT_CONFIG_COUNT: String(settings.length),
      ...Object.fromEntries(
        settings.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
    },
  };
  try {
    await git(repository, "init", "--quiet", "--bare", "--template=");
    await git(
      repository,
      "fetch",
      "--quiet",
      "--depth=1",
      "--no-tags",
      "--",
      url.href,
      source.ref.replace(/^\+/, "refs/heads/+"),
    );
    return { repository, commit: await gitLine(repository, "rev-parse", "--verify", "FETCH_HEAD^{commit}") };
  } catch (cause) {
    if (!(cause instanceof GitError)) throw cause;
    const message = `Could not fetch ${source.ref} from ${url.href}: ${remedyFor(cause.message)} Git said: ${cause.message}`;
    throw new WorkspaceError({ code: "SOURCE_UNAVAILABLE", message }, { cause });
  }
}

function remedyFor(complaint: string): string {
  if (/could not read (Username|Password)|Authentication failed|error: 40[13]/.test(complaint)) {
    return "the repository is private or missing. Check the address, and that GIT_CREDENTIALS has a line for it.";
  }
  if (/certificate/i.test(complaint))
    return "if its authority is private, put that one's certificate in CA_CERTIFICATES.";
  if (/error: 30\d/.test(complaint)) return 'the host redirects. Give the final address, which often ends in ".git".';
  if (/find remote ref|not our ref/.test(complaint)) return "give a branch, a tag or a full commit id that exists.";
  return "check the address, and that the host is up.";
}
