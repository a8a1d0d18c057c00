import { closeSync, constants, copyFileSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface, type Interface } from "node:readline";
import { packagePath, pause } from "@runassay/mesh";
import { type Command, type Ending, type Limit, SandboxError } from "./command.ts";
import { makeFifos, Pipe } from "./pipes.ts";
import { supervise } from "./supervise.ts";

/** The two volumes that the containers share, as the agent sees them. */
interface PodVolumes {
  /** The sandbox's `/sandbox`, which it can write. */
  work: string;
  /** The sandbox's `/runassay`, which it can only read. */
  control: string;
}

const bootScript = "cp /bin/sh /sandbox/sh && chmod 111 /sandbox/sh && exec /sandbox/sh /runassay/supervisor.sh\n";
const startMs = 120_000;
/** A supervisor that has not ended a command this long after the order has been tampered with. */
const stopMs = 20_000;
/** Where the kernel kills a whole container at its limit, the command is stopped a little short of that. */
const memoryShare = 0.9;

/** The sandbox container waits to read its first script from a FIFO that it makes. */
async function boot(work: string, signal: AbortSignal): Promise<void> {
  for (const deadline = performance.now() + startMs; performance.now() < deadline; await pause(20, signal)) {
    signal.throwIfAborted();
    try {
      const fifo = openSync(join(work, "boot"), constants.O_WRONLY | constants.O_NONBLOCK);
      writeFileSync(fifo, bootScript);
      return closeSync(fifo);
    } catch {
      // The FIFO or its reader is not there yet.
    }
  }
  throw new SandboxError("The pod's sandbox container did not start. Its image needs sh, mkfifo, cp, chmod and rm.");
}

/** The agent's end of a pod's sandbox container. */
export class PodSandbox implements Disposable {
  readonly #control: string;
  readonly #orders: Socket;
  readonly #answers: Pipe;
  readonly #lines: Interface;
  #containerBytes = Infinity;
  #memoryKills = 0;
  #lost = false;

  private constructor(control: string) {
    this.#control = control;
    this.#orders = new Socket({ fd: openSync(join(control, "orders"), constants.O_RDWR), readable: false });
    this.#answers = new Pipe(join(control, "answers"));
    this.#lines = createInterface(this.#answers.reader).on("close", () => (this.#lost = true));
  }

  static async open({ work, control }: PodVolumes, signal: AbortSignal): Promise<PodSandbox> {
    const fifos = ["orders", "answers"].map((name) => join(control, name));
    copyFileSync(packagePath("services/engines/assets/sandbox/supervisor.sh"), join(control, "supervisor.sh"));
    await makeFifos(fifos);
    using unlessOpened = new DisposableStack();
    const sandbox = unlessOpened.use(new PodSandbox(control));
    const greeting = new Promise<string>((resolve) => sandbox.#lines.once("line", resolve));
    await boot(work, signal);
    const greeted = new AbortController();
    const line = await Promise.race([greeting, pause(startMs, AbortSignal.any([signal, greeted.signal]))]);
    greeted.abort();
    signal.throwIfAborted();
    const [word, memory] = line?.split(" ") ?? [];
    if (word === "exposed") {
      throw new SandboxError("Commands could trace the sandbox's supervisor. Run its container without capabilities.");
    }
    if (word !== "ready") throw new SandboxError("The sandbox container's supervisor did not start. See its log.");
    // Both ends are open. Without their names, nothing else can open them.
    for (const fifo of fifos) rmSync(fifo);
    void sandbox.#answers.release();
    sandbox.#containerBytes = Number(memory) || Infinity;
    unlessOpened.move();
    return sandbox;
  }

  /** Whether no process can be left in the sandbox. Only then is it safe to touch the work volume. */
  get isIdle(): boolean {
    return !this.#lost;
  }

  /** The highest memory limit that a command can be held to. */
  get mostMemoryBytes(): number {
    return Math.floor(this.#containerBytes * memoryShare);
  }

  run(command: Command): Promise<Ending> {
    const folder = join(this.#control, "run");
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    const { limits } = command;
    return supervise(command, folder, () => {
      const ended = Promise.withResolvers<number>();
      let excess: Limit | undefined;
      let patience: NodeJS.Timeout | undefined;
      let over = false;
      const onLine = (line: string): void => {
        const [word, ...words] = line.split(" ");
        const [first = 0, bytes = 0, kills = 0] = words.map(Number);
        if (word === "ended") return ended.resolve(first);
        if (first > limits.processes) excess ??= "processes";
        if (bytes > limits.memoryBytes || kills > this.#memoryKills) excess ??= "memory";
        this.#memoryKills = kills;
      };
      // Only the kernel can end the supervisor, and it does so when the container runs out of memory.
      const onClose = (): void => {
        excess ??= "memory";
        ended.resolve(137);
      };
      this.#lines.on("line", onLine).on("close", onClose);
      this.#order("run");
      return {
        ended: ended.promise.finally(() => {
          over = true;
          clearTimeout(patience);
          this.#lines.off("line", onLine).off("close", onClose);
        }),
        kill: () => {
          if (over || patience) return;
          this.#order("stop");
          patience = setTimeout(() => {
            this.#lost = true;
            ended.resolve(137);
          }, stopMs);
        },
        excess: () => {
          if (!over) this.#order("look");
          return excess;
        },
      };
    });
  }

  /** The first newline ends any line that a killed reader left half read. */
  #order(order: "run" | "look" | "stop"): void {
    this.#orders.write(`\n${order}\n`);
  }

  [Symbol.dispose](): void {
    this.#lost = true;
    this.#orders.destroy();
    this.#answers[Symbol.dispose]();
  }
}
