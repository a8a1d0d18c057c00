import { readFile } from "node:fs/promises";
import { RunassayError } from "@runassay/core";
import type { Call, Leases } from "@runassay/mesh";
import { createRemoteJWKSet, customFetch, errors, jwtVerify } from "jose";
import * as z from "zod";

const PodClaims = z.object({ "kubernetes.io": z.object({ pod: z.object({ name: z.string() }) }) });

export interface WorkerTrust {
  /** The engine pods' service account, as tokens name it. */
  subject: string;
  /** The API server's public keys, and the file of the token that may fetch them. */
  jwksUrl: string;
  ownTokenFile: string;
}

/**
 * Admits only engine pods, by their projected tokens. A pod's name starts with its Engine's, and
 * the API server vouches for the name. Calls on a lease prove themselves by its secret id.
 */
export function guardLeases(leases: Leases, { subject, jwksUrl, ownTokenFile }: WorkerTrust): Leases {
  const keys = createRemoteJWKSet(new URL(jwksUrl), {
    async [customFetch](url, options) {
      // The kubelet rotates the token, so it is read each time.
      options.headers.set("authorization", `Bearer ${await readFile(ownTokenFile, "utf8")}`);
      return fetch(url, options);
    },
  });

  async function podOf(call: Call | undefined): Promise<string> {
    const token = call?.caller && "token" in call.caller ? call.caller.token : undefined;
    try {
      const { payload } = await jwtVerify(token ?? "", keys, { audience: "runassay", subject });
      return PodClaims.parse(payload)["kubernetes.io"].pod.name;
    } catch (cause) {
      const refused =
        cause instanceof z.ZodError ||
        (cause instanceof errors.JOSEError && /^ERR_JW[ST]_|MATCHING|ALG|SUPPORTED/.test(cause.code));
      if (refused) throw new RunassayError("UNAUTHENTICATED", "The token is not an engine pod's.", { cause });
      throw new RunassayError("UNAVAILABLE", "The API server's keys could not be fetched.", { cause });
    }
  }

  return {
    ...leases,
    async acquire({ pool, most }, call) {
      const worker = await podOf(call);
      if (worker.slice(0, worker.lastIndexOf("-")) !== pool) {
        throw new RunassayError("FORBIDDEN", `${worker} is not a pod of the Engine ${pool}.`);
      }
      return leases.acquire({ worker, pool, most }, call);
    },
    async exportSpans(request, call) {
      await podOf(call);
      return leases.exportSpans(request, call);
    },
  };
}
