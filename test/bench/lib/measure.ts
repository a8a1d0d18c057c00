import { readFileSync } from "node:fs";

export const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))]!;

export const median = (values: number[]) => quantile(values, 0.5);

/** What the work gives, with the milliseconds that it took by the clock and of this process's CPU. */
export async function timed<T>(work: () => T) {
  const [started, usage] = [performance.now(), process.cpuUsage()];
  const value = await work();
  const { user, system } = process.cpuUsage(usage);
  return { value, wall: performance.now() - started, cpu: (user + system) / 1000 };
}

/** The median time of rounds that follow one another. */
export async function medianMs(rounds: number, work: (round: number) => unknown) {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) times.push((await timed(() => work(round))).wall);
  return median(times);
}

/** A process's user and system time, which other work on the machine hardly stretches. It is counted in steps of 10 ms. */
export function cpuMs(pid: number, withEndedChildren = false) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ");
  return 10 * fields.slice(11, withEndedChildren ? 15 : 13).reduce((sum, ticks) => sum + Number(ticks), 0);
}

/** The most memory that a process has held. */
export const peakMb = (pid: number) =>
  Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024);
