export interface Embedder extends AsyncDisposable {
  /** Names the provider and the model. A collection records it. */
  readonly model: string;
  /** One vector for each text, or UNAVAILABLE with the reason. A query goes ahead of passages that are waiting. */
  embed(texts: string[], purpose: "query" | "passage", signal?: AbortSignal): Promise<Float32Array[]>;
}
