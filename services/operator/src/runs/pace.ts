import type { KubeObject } from "../kube/objects.ts";

/** At this rate, all the admissions that a namespace has under way end within the longer wait. */
const burst = { runs: 8, ms: 2500, waitSeconds: 10 };

/** How quickly each namespace's runs are ending. */
export class Pace {
  readonly #endsMs = new Map<string, number[]>();

  ended({ metadata: { namespace } }: KubeObject): void {
    this.#endsMs.set(namespace, [Date.now(), ...(this.#endsMs.get(namespace) ?? []).slice(0, burst.runs - 1)]);
  }

  isBurst({ metadata }: KubeObject): boolean {
    return Date.now() - (this.#endsMs.get(metadata.namespace)?.[burst.runs - 1] ?? 0) < burst.ms;
  }

  /**
   * How long an admission waits for its run, which then costs one write of status and not three. In a burst the
   * wait is longer, which admits runs no faster than they end.
   */
  firstWaitSeconds(resource: KubeObject, backlog: boolean): number {
    return backlog && this.isBurst(resource) ? burst.waitSeconds : 1;
  }
}
