import { credentialsOfHeaders, providerHeaders, resolveModel } from "@runassay/core";
import { describe, expect, it } from "vitest";
import { callerCredentials, localCredentials } from "../src/provider-env.ts";

/** The variables, with "_" for RUNASSAY_MCP_PROVIDER. */
const env = (short: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(short).map(([name, value]) => [name.replace(/^_$|^(?=_)/, "RUNASSAY_MCP_PROVIDER"), value]),
  );
const node = (code: string) => `"${process.execPath}" -e '${code}'`;
const chosen = { _: "openai", _MODEL: "m" };
const sent = { "X-Provider": "openai", "X-Provider-Model": "m", "X-Provider-Key": "SECRET" };
const oauth = { _: "openai_codex", _MODEL: "m", _API_KEY: "SECRET", _AUTH_TYPE: "oauth" };

describe("a client's variables", () => {
  it.each([
    ["no choice of provider", { OPENAI_API_KEY: "SECRET" }, {}],
    ["a key", { _: " OpenAI", _MODEL: "m", _API_KEY: "SECRET\r\n" }, sent],
    ["auto", { _: "auto", _MODEL: "m", OPENAI_API_KEY: "SECRET", GROQ_API_KEY: "" }, sent],
    ["a provider's own variable", { ...chosen, OPENAI_API_KEY: "SECRET", GROQ_API_KEY: "other" }, sent],
    ["a key command", { ...chosen, _API_KEY_COMMAND: node('console.log("SECRET")') }, sent],
    [
      "a command that no shell reads",
      { ...chosen, _API_KEY_COMMAND: `${node("console.log(process.argv[1])")} $HOME;` },
      { ...sent, "X-Provider-Key": "$HOME;" },
    ],
    ["a keyless provider", { _: "ollama", _MODEL: "m" }, { "X-Provider": "ollama", "X-Provider-Model": "m" }],
    [
      "OAuth",
      { ...oauth, _ACCOUNT_ID: "a-1" },
      { ...sent, "X-Provider": "openai_codex", "X-Provider-Auth-Type": "oauth", "X-Provider-Account-Id": "a-1" },
    ],
  ])("with %s become headers, and the server reads the same back", async (_, given, headers) => {
    const credentials = await callerCredentials(env(given));
    expect(providerHeaders(credentials)).toEqual(headers);
    expect(credentialsOfHeaders(new Headers(headers))).toEqual(credentials);
  });

  it.each([
    [{ _API_KEY: "SECRET" }, /API_KEY is set without RUNASSAY_MCP_PROVIDER/],
    [{ _: "openai", _API_KEY: "SECRET" }, /without RUNASSAY_MCP_PROVIDER_MODEL/],
    [{ _: "SECRET", _MODEL: "m" }, /must be auto or one of: openai/],
    [chosen, /API_KEY is needed for openai/],
    [{ ...chosen, _API_KEY: "Bearer SECRET" }, /must be one word/],
    [{ ...chosen, _API_KEY: "SECRET", _API_KEY_COMMAND: "true" }, /both set/],
    [{ ...chosen, _API_KEY_COMMAND: node('console.error("SECRET"); process.exit(3)') }, /COMMAND failed \(3\)/],
    [{ ...chosen, _API_KEY_COMMAND: node("0") }, /printed no key/],
    [{ _: "auto", _MODEL: "m" }, /No model key/],
    [{ _: "auto", _MODEL: "m", OPENAI_API_KEY: "SECRET", XAI_API_KEY: "SECRET" }, /OPENAI_API_KEY, XAI_API_KEY/],
    [{ _: "auto", _MODEL: "m", _API_KEY: "SECRET" }, /finds the key itself/],
    [oauth, /ACCOUNT_ID is needed with oauth/],
    [{ ...oauth, _ACCOUNT_ID: "SECRET;" }, /must be letters/],
    [{ ...oauth, _: "openai", _ACCOUNT_ID: "a" }, /only with the provider openai_codex/],
  ])("are refused, by name alone, in case %#", async (given, says) => {
    const message = await callerCredentials(env(given)).catch(String);
    expect(message).toMatch(says);
    expect(message).not.toContain("SECRET");
  });
});

it("gives a key, and a model's name, only to their own provider", async () => {
  const own = credentialsOfHeaders(new Headers(sent))!;
  expect(resolveModel({ provider: "auto", model: "auto" }, own)).toMatchObject({
    provider: "openai",
    model: "m",
    key: "SECRET",
  });
  expect(() => resolveModel({ provider: "groq", model: "m" }, own)).toThrow(/No key for groq/);
  expect(resolveModel({ provider: "ollama", model: "x" }, own).key).toBeUndefined();
  expect(() => resolveModel({ provider: "ollama" }, own)).toThrow(/No model of ollama/);

  const local = (await localCredentials(
    env({ ...chosen, _API_KEY: "SECRET", GROQ_API_KEY: "groq's", AWS_SECRET: "x" }),
  ))!;
  expect(resolveModel({ provider: "groq", model: "x" }, local).key).toBe("groq's");
  expect(local).not.toHaveProperty("AWS_SECRET");
});
