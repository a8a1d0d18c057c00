/** A model provider. Its variables are NAME_API_KEY, NAME_BASE_URL and NAME_MODEL. */
export interface Provider {
  /** By default, Chat Completions. */
  readonly protocol?: "azure" | "anthropic" | "gemini" | "responses";
  /** Without one, the administrator must set NAME_BASE_URL. */
  readonly baseUrl?: string;
  /** Serves when neither the spec nor the credentials name a model. */
  readonly model?: string;
  /** The path under an address that is a bare host, which is what the provider's own tools take. */
  readonly path?: string;
  /** The header in which it wants one id for all of a run's calls. */
  readonly sessionHeader?: string;
  readonly keyless?: true;
  /** Takes an OAuth access token and an account id. */
  readonly oauth?: true;
}

const rows = {
  openai: { baseUrl: "https://api.openai.com/v1", model: "gpt-6.1-sol" },
  azure_openai: { protocol: "azure", path: "/openai" },
  anthropic: {
    protocol: "anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    path: "/v1",
    model: "claude-sonnet-5-6",
  },
  google: {
    protocol: "gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    path: "/v1beta",
    model: "gemini-3.8-flash",
  },
  openai_codex: { protocol: "responses", baseUrl: "https://chatgpt.com/backend-api/codex", oauth: true },
  groq: { baseUrl: "https://api.groq.com/openai/v1" },
  openrouter: { baseUrl: "https://openrouter.ai/api/v1" },
  xai: { baseUrl: "https://api.x.ai/v1" },
  deepseek: { baseUrl: "https://api.deepseek.com/v1" },
  mistral: { baseUrl: "https://api.mistral.ai/v1" },
  opencode_go: { baseUrl: "https://opencode.ai/zen/go/v1", sessionHeader: "x-opencode-session" },
  workbuddy: {},
  commandcode: {},
  ollama: { baseUrl: "http://127.0.0.1:11434/v1", path: "/v1", keyless: true },
  vllm: { path: "/v1", keyless: true },
  openai_compatible: { keyless: true },
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof rows;
export const providers: Record<ProviderName, Provider> = rows;

export function isProviderName(name: string): name is ProviderName {
  return Object.hasOwn(rows, name);
}

export const providerNames = Object.keys(rows).filter(isProviderName);

export const providerSettings = ["API_KEY", "BASE_URL", "MODEL", "ENDPOINT", "API_VERSION"] as const;

export function providerVariable(provider: ProviderName, setting: (typeof providerSettings)[number]): string {
  return `${provider.toUpperCase()}_${setting}`;
}
