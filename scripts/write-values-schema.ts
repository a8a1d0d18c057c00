// Writes the chart's values.schema.json to the file named. values.yaml explains each value.
import { writeFileSync } from "node:fs";
import * as z from "zod";
import { Label } from "../services/core/src/index.ts";
import { EngineSpec } from "../services/operator/src/resources/engine.ts";
import { Embeddings, RemoteCollection } from "../services/vectorstore/src/settings.ts";

const text = z.string();
const flag = z.boolean();
const count = z.int().min(0);
const positive = z.int().min(1);
const strings = z.record(text, text);
/** A part of a Kubernetes object, which the API server checks. */
const part = z.looseObject({});
const parts = z.array(part);
const url = (schemes: string): z.ZodString => text.regex(new RegExp(`^((${schemes})://.+)?$`));
const fields = (shape: z.ZodRawShape): z.ZodType => z.strictObject(shape).partial();

const resources = EngineSpec.shape.resources.unwrap().strict();
const placement = { nodeSelector: strings, tolerations: parts, affinity: part };
const server = { image: text, resources, ...placement };
const caps = { maxRunning: positive, maxQueued: positive };

const service = fields({
  ...server,
  replicas: count,
  drainSeconds: positive,
  autoscaling: fields({ enabled: flag, maxReplicas: positive, cpuPercent: positive }),
  env: z.record(text, z.union([text, z.number(), flag, part])),
  envFrom: parts,
  podAnnotations: strings,
  serviceAccountAnnotations: strings,
  volumes: parts,
  volumeMounts: parts,
});
const engine = fields({ ...EngineSpec.shape, resources, enabled: flag });
const toolchain = fields({ enabled: flag, image: text, resources, env: strings, verify: engine, prepare: engine });

const values = fields({
  global: part,
  publicUrl: text.regex(/^https?:\/\/[a-z0-9.-]+(:[0-9]+)?\/?$/),
  image: fields({
    registry: text.min(1),
    tag: text,
    digests: z.record(text, text.regex(/^sha256:[0-9a-f]{64}$/)),
    pullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
    pullSecrets: z.array(z.strictObject({ name: text })),
  }),
  ingress: fields({ enabled: flag, className: text, tlsSecret: text, annotations: strings }),
  gateway: fields({ parentRefs: parts }),
  access: fields({
    signUp: z.enum(["invitation", "open"]),
    signUpPlan: Label,
    passwords: flag,
    oidc: fields({
      issuer: url("https"),
      clientId: text,
      clientSecret: text,
      scopes: z.array(text),
      claim: text,
      tenants: z.record(text, Label),
      admins: z.array(text),
    }),
    allowedHosts: z.array(text),
    allowedOrigins: z.array(url("https?")),
    proxyHops: count,
    limits: fields({ requestsPerMinute: positive, openRequests: positive, connections: positive }),
  }),
  plans: z
    .array(
      z.strictObject({ level: Label, name: text, monthlyRuns: count.optional(), features: z.array(text).optional() }),
    )
    .min(1),
  tenants: z.record(
    Label,
    fields({ plan: Label, namespaces: z.array(Label), modelSecret: text, sourceSecret: text, ...caps }),
  ),
  tenantDefaults: fields(caps),
  mirror: fields({ perSecond: count.max(50), ttlSeconds: count }),
  source: fields({ gitHosts: z.array(text) }),
  knowledge: fields({
    embeddings: Embeddings,
    model: text,
    url: url("http|https"),
    secret: text,
    remoteCollections: z.array(RemoteCollection),
  }),
  serviceDefaults: service,
  services: z.record(Label, service),
  engineDefaults: engine,
  engines: z.record(Label, engine),
  toolchainDefaults: toolchain,
  toolchains: z.record(Label, toolchain),
  postgres: fields({
    ...server,
    storage: text,
    storageClassName: text,
    external: fields({ url: url("postgres|postgresql"), passwordSecret: text, caConfigMap: text }),
  }),
  nats: fields({ ...server, external: fields({ url: url("nats|tls"), tokenSecret: text }) }),
  artifacts: fields({
    retentionDays: count,
    s3: fields({ bucket: text, prefix: text, region: text, endpoint: url("http|https"), credentialsSecret: text }),
  }),
  keys: fields({
    existingSecret: text,
    versions: z.partialRecord(z.enum(["signing-key.pem", "session-key", "grant-key", "credential-key"]), positive),
  }),
  mesh: fields({
    authorityVersion: positive,
    overlapSeconds: count,
    renewSchedule: text,
    certManager: fields({ issuerRef: fields({ name: text, kind: text, group: text }) }),
  }),
  rbac: fields({ clusterScoped: flag, flowSchemas: flag }),
  networkPolicy: fields({
    enabled: flag,
    dns: parts,
    apiServer: fields({ cidrs: z.array(text), ports: z.array(positive).min(1) }),
    edgeFrom: parts,
    metricsFrom: parts,
    privateEgress: parts,
  }),
  telemetry: fields({
    logLevel: z.enum(["debug", "info", "warn", "error", "silent"]),
    otlpEndpoint: url("http|https"),
  }),
  monitoring: fields({
    serviceMonitor: fields({ enabled: flag, labels: strings, interval: text }),
    alerts: fields({ enabled: flag, labels: strings }),
    dashboard: fields({ enabled: flag, labels: strings }),
  }),
});

const schema = z.toJSONSchema(values, { target: "draft-7", io: "input", reused: "ref" });
writeFileSync(process.argv[2] ?? "/dev/stdout", `${JSON.stringify(schema, undefined, 2)}\n`);
