import * as z from "zod";
import { RunassayError } from "./errors.ts";
import type { Credentials } from "./kinds/kind.ts";
import {
  isProviderName,
  providerNames,
  providers,
  providerSettings,
  providerVariable,
  type ProviderName,
} from "./providers.ts";

/** A caller's choice of provider. Each part is a variable of the client, and a header on the way to a server. */
export const callerSettings = {
  provider: { variable: "RUNASSAY_MCP_PROVIDER", header: "X-Provider" },
  model: { variable: "RUNASSAY_MCP_PROVIDER_MODEL", header: "X-Provider-Model" },
  key: { variable: "RUNASSAY_MCP_PROVIDER_API_KEY", header: "X-Provider-Key" },
  authType: { variable: "RUNASSAY_MCP_PROVIDER_AUTH_TYPE", header: "X-Provider-Auth-Type" },
  accountId: { variable: "RUNASSAY_MCP_PROVIDER_ACCOUNT_ID", header: "X-Provider-Account-Id" },
} as const;

type Variables = Record<string, string | undefined>;
type Setting = keyof typeof callerSettings;

const settingOf = (variables: Variables, setting: Setting): string | undefined =>
  variables[callerSettings[setting].variable];

/**
 * Checks a caller's choice, and gives it as credentials; undefined if there is none. A complaint
 * names the header or variable and never its value, which may be a key put in the wrong place.
 */
export function checkedChoice(variables: Variables, spokenAs: "header" | "variable"): Credentials | undefined {
  const given: Credentials = {};
  for (const { variable, [spokenAs]: name } of Object.values(callerSettings)) {
    const value = variables[variable]?.trim();
    if (!value) continue;
    if (!/^[!-~]{1,8192}$/.test(value)) {
      throw new RunassayError("INVALID_INPUT", `${name} must be one word of printable ASCII.`);
    }
    given[variable] = value;
  }
  if (Object.keys(given).length === 0) return undefined;

  const nameOf = (setting: Setting): string => callerSettings[setting][spokenAs];
  const refusal = (setting: Setting, problem: string): RunassayError =>
    new RunassayError("INVALID_INPUT", `${nameOf(setting)} ${problem}.`);
  const provider = settingOf(given, "provider")?.toLowerCase() ?? "";
  if (!isProviderName(provider)) throw refusal("provider", `must be one of: ${providerNames.join(", ")}`);
  const { keyless, oauth } = providers[provider];
  const [key, authType = "api_key", accountId] = (["key", "authType", "accountId"] as const).map((setting) =>
    settingOf(given, setting),
  );
  if (!key && !keyless) throw new RunassayError("MODEL_KEY_REQUIRED", `${nameOf("key")} is needed for ${provider}.`);
  if (authType !== "api_key" && authType !== "oauth") throw refusal("authType", "must be api_key or oauth");
  if (authType === "oauth" && !oauth) throw refusal("authType", "can be oauth only with the provider openai_codex");
  if (authType === "oauth" && !accountId) throw refusal("accountId", "is needed with oauth");
  if (accountId && authType !== "oauth") throw refusal("accountId", "goes only with oauth");
  if (accountId && !/^[\w-]{1,128}$/.test(accountId)) throw refusal("accountId", "must be letters, digits and hyphens");
  return { ...given, [callerSettings.provider.variable]: provider };
}

/** The credentials in a request's X-Provider headers. No header can name an address. */
export function credentialsOfHeaders(headers: Headers): Credentials | undefined {
  const entries = Object.values(callerSettings).map(({ variable, header }) => [variable, headers.get(header) ?? ""]);
  return checkedChoice(Object.fromEntries(entries), "header");
}

export function providerHeaders(credentials: Credentials = {}): Record<string, string> {
  return Object.fromEntries(
    Object.values(callerSettings).flatMap(({ variable, header }) =>
      credentials[variable] ? [[header, credentials[variable]]] : [],
    ),
  );
}

/** The variables of an environment that concern models. */
export function modelSettings(env: Variables): Credentials {
  const names = [
    ...Object.values(callerSettings).map(({ variable }) => variable),
    ...providerNames.flatMap((provider) => providerSettings.map((setting) => providerVariable(provider, setting))),
  ];
  return Object.fromEntries(names.flatMap((name) => (env[name]?.trim() ? [[name, env[name].trim()]] : [])));
}

/** The same, but undefined if they hold no key and choose no provider. */
export function modelVariables(env: Variables): Credentials | undefined {
  const set = modelSettings(env);
  return settingOf(set, "provider") || providersWithKeys(set).length > 0 ? set : undefined;
}

function providersWithKeys(variables: Variables): ProviderName[] {
  return providerNames.filter((provider) => variables[providerVariable(provider, "API_KEY")]?.trim());
}

const whereKeysGo =
  "Send the headers X-Provider, X-Provider-Model and X-Provider-Key, or have the administrator bind a model Secret to the tenant.";

/** The provider that the variables name or, for `auto`, the only one whose key they hold. */
export function defaultProvider(variables: Variables): ProviderName {
  const named = settingOf(variables, "provider")?.trim().toLowerCase() || "auto";
  if (isProviderName(named)) return named;
  const { variable } = callerSettings.provider;
  if (named !== "auto") {
    throw new RunassayError("INVALID_INPUT", `${variable} must be auto or one of: ${providerNames.join(", ")}.`);
  }
  const [only, ...others] = providersWithKeys(variables);
  if (!only) {
    const message = `No model key was given. ${whereKeysGo} Locally, set a variable such as OPENAI_API_KEY.`;
    throw new RunassayError("MODEL_KEY_REQUIRED", message);
  }
  if (others.length === 0) return only;
  const keys = [only, ...others].map((provider) => providerVariable(provider, "API_KEY")).join(", ");
  throw new RunassayError("INVALID_INPUT", `Several keys are set (${keys}). Name the provider, or set ${variable}.`);
}

/** A model as a spec names it. */
export const ModelChoice = z.strictObject({
  provider: z
    .enum(["auto", ...providerNames])
    .optional()
    .describe("By default, the caller's or the tenant's."),
  model: z.string().min(1).max(255).optional().describe("The model's id, or an Azure deployment."),
});
export type ModelChoice = z.output<typeof ModelChoice>;

export interface ResolvedModel {
  provider: ProviderName;
  model: string;
  key: string | undefined;
  accountId: string | undefined;
}

/** Fills in what a spec left open, or throws MODEL_KEY_REQUIRED. A key serves only its own provider. */
export function resolveModel(choice: ModelChoice, credentials: Credentials): ResolvedModel {
  const provider = !choice.provider || choice.provider === "auto" ? defaultProvider(credentials) : choice.provider;
  const chosen = settingOf(credentials, "provider")?.toLowerCase() ?? "auto";
  const isDefault = chosen === "auto" ? providersWithKeys(credentials).join() === provider : chosen === provider;
  const keyName = providerVariable(provider, "API_KEY");
  const key = (chosen === provider ? settingOf(credentials, "key") : undefined) ?? credentials[keyName];
  if (!key && !providers[provider].keyless) {
    const message = `No key for ${provider} was given. ${whereKeysGo} Locally, set ${keyName}.`;
    throw new RunassayError("MODEL_KEY_REQUIRED", message);
  }
  const modelName = providerVariable(provider, "MODEL");
  const model =
    (choice.model === "auto" ? undefined : choice.model) ??
    (isDefault ? settingOf(credentials, "model") : undefined) ??
    credentials[modelName] ??
    providers[provider].model;
  if (!model) {
    const message = `No model of ${provider} is named. Name one in the spec, in X-Provider-Model or in ${modelName}.`;
    throw new RunassayError("INVALID_INPUT", message);
  }
  return { provider, model, key, accountId: chosen === provider ? settingOf(credentials, "accountId") : undefined };
}
