/** A model provider. Its variables are NAME_API_KEY, NAME_BASE_URL and NAME_MODEL. */
export interface Provider {
  /** By default, Chat Completions. */
  readonly protocol?: "azure" | "anthropic" | "gemini" | "responses";
  /** Without one, the administrator must set NAME_BASE_URL. */
  readonly baseUrl?: string;
  /** Serves when neither the spec nor the credentials name a model. */
  readonly model?: string;
  readonly keyless?: true;
  /** Takes an OAuth access token and an account id. */
  readonly oauth?: true;
}

const rows = {
  openai: { baseUrl: "https://api.openai.com/v1", model: "gpt-4.1" },
  azure_openai: { protocol: "azure" },
  anthropic: { protocol: "anthropic", baseUrl: "https://api.anthropic.com/v1", model: "claude-sonnet-4-5" },
  google: {
    protocol: "gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    model: "gemini-2.5-flash",
  },
  openai_codex: { protocol: "responses", baseUrl: "https://chatgpt.com/backend-api/codex", oauth: true },
  groq: { baseUrl: "https://api.groq.com/openai/v1" },
  openrouter: { baseUrl: "https://openrouter.ai/api/v1" },
  xai: { baseUrl: "https://api.x.ai/v1" },
  deepseek: { baseUrl: "https://api.deepseek.com/v1" },
  mistral: { baseUrl: "https://api.mistral.ai/v1" },
  opencode_go: { baseUrl: "https://opencode.ai/zen/go/v1" },
  workbuddy: {},
  commandcode: {},
  ollama: { baseUrl: "http://127.0.0.1:11434/v1", keyless: true },
  vllm: { keyless: true },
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
