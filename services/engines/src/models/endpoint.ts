import {
  providers,
  providerVariable,
  resolveModel,
  RunassayError,
  type Provider,
  type ResolvedModel,
} from "@runassay/core";
import type { wrapLanguageModel } from "ai";
import type { Job } from "../job.ts";
import type { Member } from "./chat.ts";

export type SdkModel = ReturnType<typeof wrapLanguageModel>;

export interface Endpoint extends ResolvedModel {
  baseUrl: string;
  apiVersion: string | undefined;
}

/** Where a member is served. Addresses come from the administrator's Secret or variables, never from a caller. */
export function endpointOf(member: Member, { credentials, env }: Pick<Job, "credentials" | "env">): Endpoint {
  const resolved = resolveModel(member, credentials);
  const { provider } = resolved;
  const given = (setting: "BASE_URL" | "ENDPOINT" | "API_VERSION"): string | undefined =>
    credentials[providerVariable(provider, setting)] || env[providerVariable(provider, setting)]?.trim() || undefined;
  const url = URL.parse(given("BASE_URL") ?? given("ENDPOINT") ?? providers[provider].baseUrl ?? "");
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const message = `The administrator must set ${providerVariable(provider, "BASE_URL")} to the provider's http or https address, without a password.`;
    throw new RunassayError("INVALID_INPUT", message);
  }
  const path = url.pathname.replace(/\/+$/, "") || (providers[provider].path ?? "");
  return { ...resolved, baseUrl: url.origin + path, apiVersion: given("API_VERSION") };
}

export type Protocol = NonNullable<Provider["protocol"]> | "chat";

/** The provider's protocol, or Responses once the model has refused Chat Completions. */
export function protocolOf({ provider }: Endpoint, dropped: ReadonlySet<string>): Protocol {
  return dropped.has("chat/completions") ? "responses" : (providers[provider].protocol ?? "chat");
}

/** The SDK's adapter. Each setting is passed, so that the SDK reads none from the process's variables. */
export async function sdkModel(
  endpoint: Endpoint,
  dropped: ReadonlySet<string>,
  fetch: typeof globalThis.fetch,
): Promise<SdkModel> {
  const { provider, model, key, accountId, apiVersion, baseUrl: baseURL } = endpoint;
  const settings = { baseURL, apiKey: key ?? "", fetch };
  const protocol = protocolOf(endpoint, dropped);
  if (providers[provider].protocol === "azure") {
    // A dated version has the deployment in the path. Without one, and for Responses, Azure's v1 interface serves.
    const dated = protocol === "azure" && apiVersion !== undefined && apiVersion !== "v1";
    const address = baseURL.replace(/(\/v1)?$/, dated ? "" : "/v1");
    const { createAzure } = await import("@ai-sdk/azure");
    const azure = createAzure({ ...settings, baseURL: address, apiVersion, useDeploymentBasedUrls: dated });
    return protocol === "azure" ? azure.chat(model) : azure.responses(model);
  }
  switch (protocol) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model);
    case "gemini":
      return (await import("@ai-sdk/google")).createGoogle(settings)(model);
    case "responses": {
      const headers = accountId ? { "chatgpt-account-id": accountId } : undefined;
      return (await import("@ai-sdk/openai")).createOpenAI({ ...settings, headers }).responses(model);
    }
    default:
      return (await import("@ai-sdk/openai-compatible"))
        .createOpenAICompatible({ ...settings, name: "chat", includeUsage: !dropped.has("stream_options") })
        .chatModel(model);
  }
}
