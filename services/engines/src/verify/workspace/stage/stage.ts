import { mkdirSync, rmSync } from "node:fs";
import type { Result } from "@runassay/core";
import type { Command, Ending } from "../../../sandbox/command.ts";
import { entriesOf } from "../tree/entries.ts";
import { writeEntries } from "../tree/write.ts";
import type { Changes, Places } from "../workspace.ts";

/** How a writable folder starts out. */
export interface Volume {
  /** Folders that never change, first over last. */
  layers: string[];
  /** Written over the layers. */
  files?: Changes;
  /** Paths of the layers that are left out, with all below them. */
  removed?: string[];
}

export const volumeNames = ["tree", "home", "cache", "reports", "tmp"] as const;
export type VolumeName = (typeof volumeNames)[number];

/** What one command finds around it. A volume that is not named starts empty. */
export interface Scene {
  volumes: Partial<Record<VolumeName, Volume>>;
  tools: Changes;
  network: boolean;
}

export interface Aftermath {
  ending: Ending;
  /**
   * A folder that holds at least what the command wrote to the volume, until the next run. There is
   * none if a process of the command may have survived.
   */
  folderOf(volume: VolumeName): string | undefined;
}

/** A place that runs one command at a time, each as if it were the first. */
export interface Stage {
  readonly places: Places & Record<VolumeName, string>;
  /** Variables that the toolchains need there. */
  readonly env: Record<string, string>;
  /** Folders of the tree that Python must search ahead of its installed packages. */
  readonly pythonRoots: string[];
  /** For the receipt. */
  readonly isolation: Result;
  /** By program or image, something that changes when it does. */
  readonly toolchain: Record<string, string | undefined>;
  /** Changes when what is borrowed from a checkout does. */
  readonly borrowed?: unknown;
  /** Where less memory can be had than the limit allows. */
  readonly mostMemoryBytes?: number;
  run(scene: Scene, command: Command): Promise<Aftermath>;
}

export async function writeTools(folder: string, { tools }: Scene): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  await writeEntries(folder, entriesOf(tools));
}

export const sandboxPlaces: Stage["places"] = {
  tree: "/sandbox/tree",
  home: "/sandbox/home",
  cache: "/sandbox/cache",
  reports: "/sandbox/reports",
  tmp: "/tmp",
  tools: "/runassay/tools",
};
