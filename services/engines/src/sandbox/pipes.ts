import { execFile } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { promisify } from "node:util";

export async function makeFifos(paths: string[]): Promise<void> {
  await promisify(execFile)("/bin/sh", ["-c", 'command -p mkfifo -m 600 "$@"', "sh", ...paths], { env: {} });
}

/** The reading end of a FIFO. Node's own "pipes" are sockets, on which opening /dev/stdout fails. */
export class Pipe implements Disposable {
  readonly reader: Socket;
  /** Held so that the reader sees no end before the program opens its own. A child may inherit it. */
  readonly writer: number;
  readonly #closed: Promise<unknown>;
  #held = true;

  constructor(path: string) {
    this.reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
    this.writer = openSync(path, constants.O_WRONLY);
    this.#closed = new Promise((resolve) => this.reader.on("close", resolve));
  }

  /** Settles when every other writer has gone too, and all is read. */
  release(): Promise<unknown> {
    if (this.#held) closeSync(this.writer);
    this.#held = false;
    return this.#closed;
  }

  [Symbol.dispose](): void {
    void this.release();
    this.reader.destroy();
  }
}
