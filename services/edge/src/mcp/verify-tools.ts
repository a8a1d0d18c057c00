import { Run } from "@runassay/core";
import { VerifySpec } from "@runassay/core/kinds/verify";
import { issueGrant } from "@runassay/mesh";
import * as z from "zod";
import { defineTool, submitAndAwait } from "./tool.ts";

const uploadLifeMs = 10 * 60_000;

export const verifyTools = [
  defineTool({
    name: "verify_patch",
    title: "Verify a patch",
    description:
      "Runs a project's tests before and after a patch, in a sandbox, and gives a signed verdict that weakened tests can't fake. " +
      "If the phase is still Queued or Running, call get_run with waitSeconds.",
    readOnly: false,
    openWorld: true,
    input: VerifySpec,
    output: Run,
    call: (verify, call) => submitAndAwait(call, { verify }),
  }),
  defineTool({
    name: "create_upload",
    title: "Upload a source tree",
    description:
      "Gives a short-lived URL for a tar.gz of a source tree. The upload's answer has the digest for source.archive.",
    readOnly: false,
    input: z.strictObject({}),
    output: z.strictObject({ url: z.string(), expiresAt: z.string(), example: z.string() }),
    async call(_, { edge, tenant }) {
      const expiresAt = Date.now() + uploadLifeMs;
      const url = `${edge.publicUrl}/v1/uploads/${issueGrant(edge.sessionKey, { tenant, digests: [], collections: [], expiresAt })}`;
      const example = 'git archive --format=tar.gz HEAD | curl --upload-file - "$url"';
      return { url, expiresAt: new Date(expiresAt).toISOString(), example };
    },
  }),
];
