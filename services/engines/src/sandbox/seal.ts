import { lookup } from "node:dns/promises";
import { connect } from "node:net";
import { pause } from "@runassay/mesh";

interface Addresses {
  /** Open to every pod, but for this pod's own NetworkPolicy. */
  probe: string;
  /** A port of the same host that the policy allows. */
  control: string;
}

interface Patience {
  /** How long the probe port must stay silent, besides four times what the control port took. */
  silenceMs: number;
  /** How long to wait for a policy that is slow to take hold. */
  waitMs: number;
  /** How long to wait for the control port, whose silence says nothing either way: a replica may just have died. */
  blindMs: number;
  signal: AbortSignal;
}

/** How long the address took to accept a connection, if it did in time. Looking up its name does not count. */
async function knock(address: string, withinMs: number): Promise<number | undefined> {
  const { hostname, port } = new URL(`tcp://${address}`);
  const { address: host } = await lookup(hostname.replaceAll(/[[\]]/g, ""));
  const started = performance.now();
  return new Promise((resolve) => {
    const socket = connect({ host, port: Number(port) });
    const settle = (tookMs?: number): void => {
      clearTimeout(timer);
      socket.destroy();
      resolve(tookMs);
    };
    // After a stall, timers run before sockets: let an answer that came meanwhile be seen first.
    const timer = setTimeout(() => setImmediate(() => settle()), withinMs);
    socket.on("connect", () => settle(performance.now() - started)).on("error", () => settle());
  });
}

function blindness({ probe, control }: Addresses): string {
  return `${control} does not answer, so silence from ${probe} shows nothing about this pod's NetworkPolicy. Check that the orchestrator is up.`;
}

async function doubtNow({ probe, control }: Addresses, silenceMs: number): Promise<string | undefined> {
  const blind = blindness({ probe, control });
  try {
    const tookMs = await knock(control, 5000);
    if (tookMs === undefined) return blind;
    const answers = await Promise.all([1, 2, 3].map(() => knock(probe, silenceMs + 4 * tookMs)));
    if (answers.some((answer) => answer !== undefined)) {
      return `The test pod can reach ${probe}, which its NetworkPolicy forbids, so this cluster lacks NetworkPolicy support. Install a network plugin that enforces policies, such as Calico or Cilium.`;
    }
    return (await knock(control, 5000)) === undefined ? blind : undefined;
  } catch {
    // A name did not resolve.
    return blind;
  }
}

/**
 * Waits until the probe port stays silent on three tries while its host answers on the control port.
 * If that never happens, says why the pod cannot be taken as sealed.
 */
export async function doubtAboutSeal(
  addresses: Addresses,
  { silenceMs, waitMs, blindMs, signal }: Patience,
): Promise<string | undefined> {
  const started = performance.now();
  for (;;) {
    const doubt = await doubtNow(addresses, silenceMs);
    if (!doubt || performance.now() - started >= (doubt === blindness(addresses) ? blindMs : waitMs)) return doubt;
    await pause(100, signal);
    signal.throwIfAborted();
  }
}
