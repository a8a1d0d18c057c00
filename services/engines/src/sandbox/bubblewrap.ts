import { spawn } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync, statfsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command, Ending } from "./command.ts";
import { keyringFilter } from "./keyrings.ts";
import type { Mount } from "./mounts.ts";
import { excessOf, killProcess, processFolders } from "./processes.ts";
import { statusOf, supervise } from "./supervise.ts";

export interface Bubblewrap {
  program: string;
  /**
   * Who mounts overlays. An outer bubblewrap can, in any version, and can ask that unmounting not
   * flush the whole disk. Where AppArmor forbids that, bubblewrap 0.11 and later can do it itself.
   */
  overlays: "outer" | "own" | "none";
}

export interface Fence {
  bubblewrap: Bubblewrap;
  mounts: Mount[];
  /** Whether the command shares the machine's network. Otherwise it has a loopback of its own. */
  network: boolean;
}

const [uid, gid] = [String(process.getuid?.()), String(process.getgid?.())];
const scriptPlace = "/runassay/launch";

/** Gives the user and the machine names, without showing the real ones. */
function identityMounts(folder: string, { network }: Fence, home = "/"): Mount[] {
  const files = {
    passwd: `tester:x:${uid}:${gid}::${home}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `tester:x:${gid}:\nnogroup:x:65534:\n`,
    ...(network ? {} : { hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n" }),
  };
  const made = Object.entries(files).map(([name, text]): Mount => {
    writeFileSync(join(folder, name), text);
    return { kind: "read", at: `/etc/${name}`, from: join(folder, name) };
  });
  const resolver = network ? ["/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"].filter(existsSync) : [];
  return [...made, ...resolver.map((at): Mount => ({ kind: "read", at, from: at }))];
}

/** Bubblewrap's options for the mounts, and the shell lines that an outer one runs first, in `folder`. */
function planMounts(mounts: Mount[], { overlays }: Bubblewrap, folder: string): { options: string[]; outer: string[] } {
  const outer: string[] = [];
  const options = mounts
    .toSorted((a, b) => a.at.split("/").length - b.at.split("/").length)
    .flatMap((mount, index) => {
      if (mount.kind === "link") return ["--symlink", mount.target, mount.at];
      if (mount.kind === "hide") return ["--tmpfs", mount.at];
      if (mount.kind !== "overlay") return [mount.kind === "read" ? "--ro-bind" : "--bind", mount.from, mount.at];
      const [work, merged] = [`work${index}`, `merged${index}`];
      mkdirSync(join(folder, work));
      if (overlays === "own") {
        const layers = mount.layers.toReversed().flatMap((layer) => ["--overlay-src", layer]);
        return [...layers, "--overlay", mount.upper, join(folder, work), mount.at];
      }
      // Links with plain names stand for the paths, in which a comma or a colon would split the option.
      const [upper, ...lower] = [mount.upper, ...mount.layers].map((path, layer) => {
        symlinkSync(path, join(folder, `layer${index}.${layer}`));
        return `layer${index}.${layer}`;
      });
      mkdirSync(join(folder, merged));
      const settings = `lowerdir=${lower.join(":")},upperdir=${upper},workdir=${work},userxattr,volatile`;
      outer.push(`command -p mount -n -t overlay -o ${settings} overlay ${merged}`);
      return ["--bind", join(folder, merged), mount.at];
    });
  const lockedLast = mounts.flatMap(({ kind, at }) => (kind === "hide" ? ["--remount-ro", at] : []));
  return { options: [...options, ...lockedLast], outer };
}

function bytesUsed(mountPoint: string): number {
  try {
    const { blocks, bfree, bsize } = statfsSync(mountPoint);
    return (blocks - bfree) * bsize;
  } catch {
    return 0;
  }
}

/** Runs a command that sees only the fence's mounts. `folder` is empty, and on the file system of any `upper`. */
export function runInBubblewrap(command: Command, fence: Fence, folder: string): Promise<Ending> {
  return supervise(command, folder, ({ script, descriptors }) => {
    const { program } = fence.bubblewrap;
    const own: Mount[] = [
      ...identityMounts(folder, fence, command.env.HOME),
      { kind: "read", at: scriptPlace, from: script },
    ];
    const { options, outer } = planMounts([...fence.mounts, ...own], fence.bubblewrap, folder);
    // The kernel ends a namespace's processes with its first, and bubblewrap waits for that one.
    // Its limit on threads stops a fork bomb between two looks.
    const tasks = command.limits.processes * 32;
    const first = `{ ulimit -u ${tasks} || ulimit -p ${tasks}; } 2>/dev/null; /bin/sh ${scriptPlace}; exit $?`;
    const inner = [
      ["--unshare-all", "--unshare-user", "--uid", uid, "--gid", gid, "--cap-drop", "ALL", "--hostname", "sandbox"],
      fence.network ? ["--share-net"] : [],
      ["--die-with-parent", "--new-session", "--as-pid-1", "--info-fd", "4", "--proc", "/proc", "--dev", "/dev"],
      [...options, "--seccomp", "5", "--remount-ro", "/", "--chdir", "/", "/bin/sh", "-c", first],
    ].flat();
    const mounter = [
      ["--dev-bind", "/", "/", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL", "--die-with-parent"],
      ["--chdir", folder, "/bin/sh", "-c", [...outer, 'exec "$@"'].join(" && "), "sh", program],
    ].flat();
    writeFileSync(join(folder, "filter"), keyringFilter());
    const filter = openSync(join(folder, "filter"), "r");
    // No variable is passed, as the command could read it from the first process.
    const child = spawn(program, outer.length > 0 ? [...mounter, ...inner] : inner, {
      stdio: ["ignore", ...descriptors, "pipe", filter],
      env: {},
      detached: true,
    });
    closeSync(filter);
    let info = "";
    let [over, doomed] = [false, false];
    const firstPid = (): number | undefined =>
      over ? undefined : Number(/"child-pid": (\d+)\D/.exec(info)?.[1]) || undefined;
    const kill = (): void => {
      doomed = true;
      const pid = firstPid();
      if (pid) killProcess(pid);
    };
    child.stdio[4]?.on("data", (chunk: Buffer) => {
      info += chunk.toString();
      if (doomed) kill();
    });
    return {
      ended: statusOf(child).finally(() => (over = true)),
      kill,
      excess() {
        const pid = firstPid();
        if (!pid) return undefined;
        return excessOf(processFolders(`/proc/${pid}/root/proc`), command.limits, bytesUsed(`/proc/${pid}/root/dev`));
      },
    };
  });
}
