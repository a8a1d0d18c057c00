import type { AskTask } from "@runassay/core";

const mostTasks = 40;

/** One question's plan. A task can depend only on earlier ones, so there is never a cycle. */
export class Scratchpad {
  readonly tasks: AskTask[] = [];

  #find(id: string): AskTask | undefined {
    return this.tasks.find((task) => task.id === id);
  }

  #unmet({ dependsOn }: AskTask): string[] {
    return dependsOn.filter((id) => this.#find(id)?.status !== "done");
  }

  /** What the model hears after a change. */
  #state(): object {
    const open = this.tasks.filter(({ status }) => status === "open");
    const ready = open.filter((task) => this.#unmet(task).length === 0);
    return {
      ready: ready.map(({ id }) => id),
      waiting: open.filter((task) => !ready.includes(task)).map(({ id }) => id),
    };
  }

  add(description: string, dependsOn: string[]): object {
    const unknown = dependsOn.filter((id) => !this.#find(id));
    if (unknown.length > 0) return { error: `There is no task ${unknown.join(", ")}.` };
    if (this.tasks.length === mostTasks) return { error: `There may be at most ${mostTasks} tasks.` };
    const id = `t${this.tasks.length + 1}`;
    this.tasks.push({ id, description, status: "open", dependsOn, result: null });
    return { id, ...this.#state() };
  }

  complete(id: string, result: string): object {
    const task = this.#find(id);
    if (!task) return { error: `There is no task ${id}.` };
    const unmet = this.#unmet(task);
    if (unmet.length > 0) return { error: `Complete ${unmet.join(", ")} first.` };
    Object.assign(task, { status: "done", result });
    return this.#state();
  }
}
