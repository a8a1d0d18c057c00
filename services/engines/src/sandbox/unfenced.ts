import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Command, Ending } from "./command.ts";
import { excessOf, killProcess, processFolders, readProcessFile } from "./processes.ts";
import { statusOf, supervise } from "./supervise.ts";

// The background part waits for our end of its pipe to close, as it does when this process dies.
const keeper = `
{
  read -r _ <&4
  for file in $(command -p grep -lsF "$2" /proc/[0-9]*/environ); do
    file=\${file%/*}; kill -9 "\${file##*/}"
  done
  kill -9 0
} >/dev/null 2>&1 3>&- &
export "$2"
exec /bin/sh "$1" 4<&-`;

/**
 * Runs a command with its limits but no fence. Its processes are those of its group and, on Linux,
 * those that inherit a marker in their environment.
 */
export function runUnfenced(command: Command, folder: string): Promise<Ending> {
  return supervise(command, folder, ({ script, descriptors }) => {
    const marker = `RUNASSAY_TREE=${randomUUID()}`;
    const child = spawn("/bin/sh", ["-c", keeper, "sh", script, marker], {
      stdio: ["ignore", ...descriptors, "pipe"],
      env: {},
      detached: true,
    });
    const members = (): string[] =>
      processFolders("/proc").filter((process) => readProcessFile(`${process}/environ`).includes(marker));
    const kill = (): void => {
      if (child.pid) killProcess(-child.pid);
      for (let left = members(); left.length > 0; left = members()) {
        for (const process of left) killProcess(Number(basename(process)));
      }
    };
    return { ended: statusOf(child).finally(kill), kill, excess: () => excessOf(members(), command.limits) };
  });
}
