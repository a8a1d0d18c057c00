import {
  callerSettings,
  callsModels,
  checkedChoice,
  credentialsOfHeaders,
  defaultProvider,
  modelSettings,
  modelVariables,
  providerNames,
  providers,
  providerVariable,
  RunassayError,
  type Credentials,
  type RunSpecInput,
} from "@runassay/core";

const { provider, model, key, authType } = callerSettings;
const commandVariable = `${key.variable}_COMMAND`;
const commandSeconds = 30;

const refusal = (message: string): RunassayError => new RunassayError("INVALID_INPUT", message);

/** The choice that the variables make, given what the key command printed. */
function choiceOf(env: NodeJS.ProcessEnv, printed: string | undefined): Credentials | undefined {
  const isSet = (name: string): boolean => Boolean(env[name]?.trim());
  if (!isSet(provider.variable)) {
    const stray = [...Object.values(callerSettings).map(({ variable }) => variable), commandVariable].find(isSet);
    if (stray) throw refusal(`${stray} is set without ${provider.variable}. Set both, or neither.`);
    return undefined;
  }
  if (!isSet(model.variable)) throw refusal(`${provider.variable} is set without ${model.variable}. Set both.`);
  const ownKeys = [key.variable, commandVariable].filter(isSet);
  if (ownKeys.length > 1) throw refusal(`${ownKeys.join(" and ")} are both set. Keep one.`);
  const isAuto = env[provider.variable]?.trim().toLowerCase() === "auto";
  if (isAuto && (ownKeys.length > 0 || env[authType.variable]?.trim() === "oauth")) {
    throw refusal(
      `${provider.variable}=auto finds the key itself. With a key, a key command or oauth, name the provider.`,
    );
  }
  const name = defaultProvider(env);
  const token = printed ?? (env[key.variable]?.trim() || env[providerVariable(name, "API_KEY")]);
  return checkedChoice({ ...env, [provider.variable]: name, [key.variable]: token }, "variable");
}

/** Throws if the provider variables are partial or at odds. It does not run the key command. */
export function checkProviderEnv(env: NodeJS.ProcessEnv): void {
  choiceOf(env, env[commandVariable]?.trim() ? "unread" : undefined);
}

/** Words split at spaces, but for those within quotes. Nothing is expanded. */
function wordsOf(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

async function runKeyCommand(command: string, env: NodeJS.ProcessEnv): Promise<string> {
  const [{ execFile }, [program = "", ...args]] = [await import("node:child_process"), wordsOf(command)];
  return new Promise((resolve, reject) => {
    const options = { env, timeout: 1000 * commandSeconds, killSignal: "SIGKILL" } as const;
    const child = execFile(program, args, options, (error, stdout) => {
      if (!error && stdout.trim()) return resolve(stdout.trim());
      // The error's own message holds the command line and its standard error, and either may hold a secret.
      const failure = error?.killed ? `took over ${commandSeconds} s` : `failed (${error?.code ?? error?.signal})`;
      reject(new RunassayError("MODEL_KEY_REQUIRED", `${commandVariable} ${error ? failure : "printed no key"}.`));
    });
    child.stdin?.end();
  });
}

/**
 * What a client sends with one submission. A key leaves this machine only if RUNASSAY_MCP_PROVIDER
 * is set. Each call runs the key command once.
 */
export async function callerCredentials(env: NodeJS.ProcessEnv): Promise<Credentials | undefined> {
  checkProviderEnv(env);
  const command = env[commandVariable]?.trim();
  return choiceOf(env, command ? await runKeyCommand(command, env) : undefined);
}

/** The providers' addresses that the variables name. */
function addressesIn(env: NodeJS.ProcessEnv): Credentials {
  const settings = modelSettings(env);
  return Object.fromEntries(
    providerNames.flatMap((name) => {
      const address = settings[providerVariable(name, "BASE_URL")] ?? settings[providerVariable(name, "ENDPOINT")];
      return address ? [[providerVariable(name, "BASE_URL"), address]] : [];
    }),
  );
}

/**
 * For a run on this machine: also every provider's usual variables, so that an ensemble can mix providers.
 * Every address is spelled out, since a process with other variables may take the run over.
 */
export async function localCredentials(env: NodeJS.ProcessEnv): Promise<Credentials | undefined> {
  const own = modelVariables({ ...env, ...(await callerCredentials(env)) });
  const usual = providerNames.map((name) => [providerVariable(name, "BASE_URL"), providers[name].baseUrl ?? "none"]);
  return own && { ...Object.fromEntries(usual), ...own, ...addressesIn(env) };
}

/** Carries addresses as well as keys, so only the owner of a local data folder may send it. */
const variablesHeader = "x-provider-variables";

/**
 * What the bridge sends to its data folder's server with one submission. A detached server has no model
 * variables, and gets all of the client's. One that was started by hand gets a chosen key, with its address.
 */
export async function localBridgeHeaders(env: NodeJS.ProcessEnv, detached: boolean): Promise<Record<string, string>> {
  const own = detached ? ((await localCredentials(env)) ?? modelSettings(env)) : await callerCredentials(env);
  const query = own && new URLSearchParams({ ...own, ...addressesIn(env) }).toString();
  return query ? { [variablesHeader]: query } : {};
}

/** What a server takes from a submission's headers. An MCP client sends them with every call, needed or not. */
export function submittedCredentials(
  spec: RunSpecInput,
  headers: Headers,
  ownsFolder = false,
): Credentials | undefined {
  if (!callsModels(spec)) return undefined;
  const variables = headers.get(variablesHeader);
  if (variables === null) return credentialsOfHeaders(headers);
  if (ownsFolder) return modelSettings(Object.fromEntries(new URLSearchParams(variables)));
  throw new RunassayError("FORBIDDEN", `Only a local runassay mcp may send ${variablesHeader}. Use X-Provider-Key.`);
}
