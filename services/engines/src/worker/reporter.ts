import type { Artifact, Item, Progress } from "@runassay/core";
import type { ReportRequest } from "@runassay/mesh/generated/runassay/v1/leases";

type Report = Pick<ReportRequest, "progressJson" | "items" | "artifacts">;

const gatherMs = 100;
const progressPerReport = 20;

/** Gathers what an engine reports, and sends it one batch at a time. A quick run sends it all with its outcome. */
export class Reporter {
  readonly #send: (report: Report) => Promise<unknown>;
  readonly #progress: Progress[] = [];
  readonly #items = new Map<number, string>();
  readonly #artifacts = new Map<string, Artifact>();
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<unknown> | undefined;
  #closed = false;

  /** `send` does not reject: it deals with its own failure. */
  constructor(send: (report: Report) => Promise<unknown>) {
    this.#send = send;
  }

  progress(progress: Progress): void {
    if (this.#progress.at(-1)?.message === progress.message) this.#progress.pop();
    if (this.#progress.push(progress) > progressPerReport) this.#progress.shift();
    this.#schedule();
  }

  item(position: number, item: Item): void {
    this.#items.set(position, JSON.stringify(item));
    this.#schedule();
  }

  artifact(artifact: Artifact): void {
    this.#artifacts.set(artifact.name, artifact);
    this.#schedule();
  }

  /** Stops sending, and gives what is still unsent. */
  async close(): Promise<Report> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#sending;
    return this.#take();
  }

  #take(): Report {
    const report = {
      progressJson: this.#progress.splice(0).map((progress) => JSON.stringify(progress)),
      items: Array.from(this.#items, ([position, itemJson]) => ({ position, itemJson })),
      artifacts: [...this.#artifacts.values()],
    };
    this.#items.clear();
    this.#artifacts.clear();
    return report;
  }

  #schedule(): void {
    if (this.#closed || this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#sending = this.#send(this.#take()).finally(() => {
        this.#timer = undefined;
        if (this.#progress.length + this.#items.size + this.#artifacts.size > 0) this.#schedule();
      });
    }, gatherMs);
  }
}
