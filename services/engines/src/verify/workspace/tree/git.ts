import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { killProcess } from "../../../sandbox/processes.ts";
import { type Entry, fileMode } from "./entries.ts";

export interface Repository {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Its message is what git said. */
export class GitError extends Error {
  override readonly name = "GitError";
}

/** Git's output as it comes. */
async function* gitOutput({ cwd, env, signal }: Repository, args: string[], input = ""): AsyncGenerator<Buffer> {
  signal?.throwIfAborted();
  const quiet = { GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
  // In a group of its own, so that its helpers end with it.
  const child = spawn("git", args, { cwd, env: { ...env, ...quiet }, detached: true });
  await once(child, "spawn").catch((cause: unknown) => {
    throw new GitError('git could not be started; install it with "sudo apt install git"', { cause });
  });
  const stop = (): void => {
    if (child.pid && child.exitCode === null) killProcess(-child.pid);
  };
  const [closed, complaint] = [once(child, "close"), text(child.stderr)];
  signal?.addEventListener("abort", stop);
  try {
    child.stdin.on("error", () => undefined).end(input);
    yield* child.stdout;
    await closed;
    signal?.throwIfAborted();
    if (child.exitCode !== 0) throw new GitError((await complaint).trim().slice(-1000));
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
  }
}

export function git(repository: Repository, ...args: string[]): Promise<Buffer> {
  return buffer(gitOutput(repository, args));
}

export async function gitLine(repository: Repository, ...args: string[]): Promise<string> {
  return String(await git(repository, ...args)).replace(/\n$/, "");
}

/** Takes lines and counted bytes from a stream. */
class ByteReader {
  readonly #source: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterator<Buffer>) {
    this.#source = source;
  }

  async #more(): Promise<void> {
    const next = await this.#source.next();
    if (next.done) throw new GitError("git's output ended early");
    this.#held = this.#held.length > 0 ? Buffer.concat([this.#held, next.value]) : next.value;
  }

  #take(bytes: number): Buffer {
    const taken = this.#held.subarray(0, bytes);
    this.#held = this.#held.subarray(bytes);
    return taken;
  }

  async line(): Promise<string> {
    while (!this.#held.includes(10)) await this.#more();
    return this.#take(this.#held.indexOf(10) + 1).toString();
  }

  /** Gives the bytes at once if they have come, as is usual. */
  bytes(count: number): Iterable<Buffer> | AsyncIterable<Buffer> {
    return count <= this.#held.length ? [this.#take(count)] : this.#stream(count);
  }

  async *#stream(count: number): AsyncIterable<Buffer> {
    for (let left = count; left > 0;) {
      if (this.#held.length === 0) await this.#more();
      const taken = this.#take(left);
      left -= taken.length;
      yield taken;
    }
  }
}

/** A commit's files exactly as stored: unlike `git archive`, it obeys no attribute and runs no filter. */
export async function* commitEntries(repository: Repository, commit: string): AsyncIterable<Entry> {
  const listed = await git(repository, "ls-tree", "-r", "-z", "--full-tree", commit);
  const rows = Array.from(
    String(listed).matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g),
    ([, mode = "", id = "", path = ""]) => ({ mode, id, path }),
  );
  const wanted = rows.flatMap(({ mode, id }) => (mode === "160000" ? [] : [`${id}\n`]));
  await using output = gitOutput(repository, ["cat-file", "--batch", "--buffer"], wanted.join(""));
  const reader = new ByteReader(output);
  for (const { mode, id, path } of rows) {
    if (mode === "160000") {
      yield { path, mode: "submodule", commit: id };
      continue;
    }
    const size = Number((await reader.line()).split(" ")[2]);
    if (Number.isNaN(size)) throw new GitError(`the repository lacks the content of ${path}`);
    const content = reader.bytes(size);
    yield { path, mode: mode === "120000" ? mode : fileMode(Number.parseInt(mode, 8)), size, content };
    // Passes over what the consumer left, and the newline after it.
    for await (const _ of content);
    await reader.line();
  }
}
