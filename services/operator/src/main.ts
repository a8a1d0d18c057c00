import { randomUUID } from "node:crypto";
import { lookup } from "node:dns/promises";
import { hostname } from "node:os";
import { Label } from "@runassay/core";
import { jsonVariable, meter } from "@runassay/mesh";
import { OversightDefinition } from "@runassay/mesh/generated/runassay/v1/oversight";
import { PoolsDefinition } from "@runassay/mesh/generated/runassay/v1/pools";
import { RunsDefinition } from "@runassay/mesh/generated/runassay/v1/runs";
import { runService, ServiceConfig, type ServiceContext } from "@runassay/mesh/process";
import { connect } from "@runassay/mesh/rpc/client";
import * as z from "zod";
import { connectOperator, inCluster } from "./kube/client.ts";
import { becomeLeader } from "./kube/leader.ts";
import { keepPools } from "./pools/controller.ts";
import { PodSettings } from "./pools/pod-template.ts";
import { keepRuns } from "./runs/controller.ts";
import { mirrorRuns } from "./runs/mirror.ts";

const Config = ServiceConfig.extend({
  RUNASSAY_ORCHESTRATOR: z.string(),
  RUNASSAY_NAMESPACE: Label,
  RUNASSAY_NAMESPACE_TENANTS: jsonVariable(z.record(Label, Label)),
  RUNASSAY_ENGINE_PODS: jsonVariable(PodSettings),
  RUNASSAY_MIRROR_PER_SECOND: z.coerce.number().int().min(0).default(3),
  RUNASSAY_MIRROR_TTL_SECONDS: z.coerce.number().int().min(0).default(3600),
});
type Context = ServiceContext<z.output<typeof Config>>;

/** Starts the controllers. They stop when the service does. */
function control(
  { config, log, stopping: signal }: Context,
  clients: ReturnType<typeof connectOperator>,
): AsyncDisposable {
  const controllers = new AsyncDisposableStack();
  const peer = { service: "orchestrator", address: config.RUNASSAY_ORCHESTRATOR, tlsFolder: config.RUNASSAY_TLS_DIR };
  const channel = connect(peer);
  // Closing it at once spares the next leader a wait for calls that no longer matter.
  signal.addEventListener("abort", () => channel[Symbol.dispose]());
  const home = config.RUNASSAY_NAMESPACE;
  const podNews = keepPools({
    kube: clients.pods,
    pools: channel.client(PoolsDefinition),
    namespace: home,
    settings: config.RUNASSAY_ENGINE_PODS,
    resolve: async (host) => (await lookup(host)).address,
    log,
    signal,
  });
  controllers.use(podNews);
  const tenants = new Map(Object.entries(config.RUNASSAY_NAMESPACE_TENANTS));
  const shared = {
    kube: clients.runs,
    oversight: channel.client(OversightDefinition),
    tenants,
    home,
    log,
    signal,
  };
  controllers.use(keepRuns({ ...shared, runs: channel.client(RunsDefinition), podNews }));
  const { RUNASSAY_MIRROR_PER_SECOND: perSecond, RUNASSAY_MIRROR_TTL_SECONDS: ttlSeconds } = config;
  if (perSecond > 0) controllers.use(mirrorRuns({ ...shared, perSecond, ttlSeconds }));
  return controllers;
}

async function lead(context: Context): Promise<void> {
  const { config, log, stopping } = context;
  let leading = 0;
  meter()
    .createObservableGauge("runassay_operator_leader", { description: "1 while this replica leads." })
    .addCallback((gauge) => gauge.observe(leading));
  const clients = connectOperator(inCluster());
  const election = {
    kube: clients.lease,
    namespace: config.RUNASSAY_NAMESPACE,
    name: "runassay-operator",
    identity: `${hostname()}_${randomUUID()}`,
    log,
    lost() {
      log.error("could not renew the Lease; exiting, as another replica may lead");
      process.exit(1);
    },
  };
  await using leadership = await becomeLeader(election, stopping);
  if (!leadership || stopping.aborted) return;
  leading = 1;
  await using _controllers = control(context, clients);
  await new Promise((resolve) => stopping.addEventListener("abort", resolve));
}

export function main(): Promise<void> {
  // A standby is ready too, or a rollout would wait for it forever.
  return runService("operator", Config, async (context) => {
    const leading = lead(context);
    context.resources.defer(() => leading);
  });
}
