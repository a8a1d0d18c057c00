import { randomBytes } from "node:crypto";
import { KubeError, unless, type Kube } from "../kube/client.ts";
import { pathOf } from "../kube/objects.ts";
import { backOffMs } from "../kube/work-queue.ts";
import { isRefusal, refusalOf, type Obstacle } from "./causes.ts";
import type { PodTemplate } from "./pod-template.ts";

/** A create that the watch has not shown after this long is sent again, under the same name. */
const resendMs = 5000;

/** Creates one pool's pods, and remembers what no resource shows: creates under way, and a streak of failures. */
export class Starter {
  /** When each pod was last asked for, until the watch shows it. */
  readonly unseen = new Map<string, number>();
  failing: { obstacle: Obstacle; count: number; firstMs: number; lastMs: number; retryMs: number } | undefined;
  readonly #kube: Kube;
  readonly #pool: { namespace: string; name: string };

  constructor(kube: Kube, pool: { namespace: string; name: string }) {
    this.#kube = kube;
    this.#pool = pool;
  }

  failed(obstacle: Obstacle): void {
    const lastMs = Date.now();
    const { count = 0, firstMs = lastMs } = this.failing ?? {};
    this.failing = { obstacle, count: count + 1, firstMs, lastMs, retryMs: lastMs + backOffMs(count + 2) };
  }

  async #create(template: PodTemplate, name: string): Promise<boolean> {
    this.unseen.set(name, Date.now());
    try {
      await unless([409], this.#kube.create(pathOf("pods", { namespace: this.#pool.namespace }), template.named(name)));
      return true;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      if (isRefusal(error.status)) this.unseen.delete(name);
      this.failed(refusalOf(error));
      return false;
    }
  }

  /** Creates pods in batches of 1, 2, 4 and so on, so that a template that is refused costs one call. */
  async start(template: PodTemplate, count: number): Promise<void> {
    for (const [name, askedMs] of this.unseen) if (Date.now() - askedMs > resendMs) await this.#create(template, name);
    if (Date.now() < (this.failing?.retryMs ?? 0)) return;
    const names = Array.from({ length: count }, () => `${this.#pool.name}-${randomBytes(4).toString("hex")}`);
    for (let size = 1; names.length > 0; size *= 2) {
      const made = await Promise.all(names.splice(0, size).map((name) => this.#create(template, name)));
      if (made.includes(false)) return;
    }
  }
}
