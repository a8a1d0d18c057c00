# Where clients reach runassay. It sets the Ingress or HTTPRoute, the OAuth issuer and the Host checks.
# The default suits `kubectl port-forward svc/runassay-edge 8080:80`, and makes no Ingress.
publicUrl: http://localhost:8080

# In these values, an image without a slash is one of runassay's own, and gets this registry and tag.
image:
  registry: localhost
  tag: "" # the chart's appVersion
  digests: {} # by image name, such as {runassay: "sha256:…"}
  pullPolicy: IfNotPresent
  pullSecrets: []

ingress:
  enabled: true
  className: ""
  # Without one, the controller's default certificate serves.
  tlsSecret: ""
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 512m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "330"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"

gateway:
  # With any, an HTTPRoute takes the Ingress's place.
  parentRefs: []

# Who may come in: see docs/sign-in.md.
access:
  # `open` lets anyone sign up, each into a new tenant on signUpPlan.
  signUp: invitation
  signUpPlan: starter
  # Local accounts.
  passwords: true
  # With an issuer, people sign in through the company's provider. Its redirect URI is PUBLIC_URL/auth/oidc/callback.
  oidc:
    issuer: ""
    clientId: ""
    clientSecret: "" # a Secret with the key `client-secret`
    scopes: [openid, email, profile]
    claim: groups
    tenants: {} # by a value of the claim, such as {engineering: team-a}
    admins: [] # values of the claim that make a user an administrator of their tenant
  # Other names for the edge, and other sites whose pages may call it with a key.
  allowedHosts: []
  allowedOrigins: []
  # How many proxies of yours append to X-Forwarded-For.
  proxyHops: 1
  # For each replica of the edge. The first two are each tenant's.
  limits: {requestsPerMinute: 60000, openRequests: 2000, connections: 8000}

# Monthly quotas: see docs/tenants.md. A tenant without a plan has none.
plans:
  - {level: unlimited, name: Unlimited}
  - {level: starter, name: Starter, monthlyRuns: 50}
  - {level: pro, name: Pro, monthlyRuns: 200}
  - {level: team, name: Team, monthlyRuns: 1000}

# The release's namespace belongs to the tenant `default`, unless it is listed here.
#   team-a:
#     namespaces: [team-a]     # Runs there are this tenant's
#     modelSecret: team-a-llm  # Secrets in the release's namespace, by variable name
#     sourceSecret: team-a-git
#     plan: pro
#     maxRunning: 10
#     maxQueued: 500
tenants: {}
tenantDefaults:
  maxRunning: 100
  maxQueued: 5000

# Runs from MCP and REST, shown as Run resources. 0 a second turns it off.
mirror:
  perSecond: 3
  ttlSeconds: 3600

source:
  # Hosts that source.git may name: HOST, HOST:PORT or http://HOST:PORT.
  gitHosts: [github.com, gitlab.com, bitbucket.org, codeberg.org]

# See docs/knowledge.md.
knowledge:
  # local, openai, azure or none. The vector store's image holds the default local model.
  embeddings: local
  model: ""
  url: ""
  # A Secret of variables: RUNASSAY_EMBEDDING_KEY, and each remote collection's tokenVariable.
  secret: ""
  # Other MCP servers' search tools, as collections: [{tenant, name, url, tool, queryArgument, arguments, tokenVariable}]
  remoteCollections: []

serviceDefaults:
  image: runassay
  # From two up, a service gets a PodDisruptionBudget.
  replicas: 1
  # How long a stopping pod serves on, while proxies learn that it is going.
  drainSeconds: 5
  autoscaling: {enabled: false, maxReplicas: 6, cpuPercent: 70}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  env: {}
  envFrom: []
  podAnnotations: {}
  serviceAccountAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  volumes: []
  volumeMounts: []

# Each takes the fields of serviceDefaults.
services:
  edge: {}
  orchestrator: {}
  evidence: {}
  vectorstore:
    image: runassay-vectorstore
    resources: {limits: {memory: 3Gi}}
  operator: {}

# The fields of an Engine's spec: see `kubectl explain engine.spec`.
engineDefaults:
  image: runassay
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

# One Engine each, named for the pool that its kind asks for. `enabled: false` leaves one out.
engines:
  # Providers' addresses and the router's knobs go in its env.
  task:
    network: public
    concurrency: 32
  ask:
    network: public
    concurrency: 32
  # The mathematics engines' budgets go in their env.
  atlas:
    image: runassay-atlas
    resources: {limits: {memory: 3Gi}}
  convex:
    image: runassay-convex
    concurrency: 4
    resources: {limits: {memory: 3Gi}}
  convex-build:
    image: runassay-convex
    singleUse: true
    resources: {limits: {memory: 3Gi}}
  yamada:
    minPods: 1
    concurrency: 16
    resources: {limits: {memory: 4Gi}}

# Each toolchain gives two Engines: verify-NAME runs tests, sealed; prepare-NAME fetches and sets up.
toolchainDefaults:
  # Of the sandbox, where the project's code runs.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 4Gi}
  env: {}
  verify: {minPods: 0, maxPods: 8}
  prepare: {minPods: 0, maxPods: 4}

toolchains:
  node:
    image: docker.io/library/node:24
    verify: {minPods: 2}
  python:
    image: runassay-python
  go:
    image: docker.io/library/golang:1
  rust:
    image: docker.io/library/rust:1

postgres:
  image: docker.io/pgvector/pgvector:pg18
  storage: 20Gi
  storageClassName: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []
  # With a url, no Postgres is installed. Unless its user is a superuser, first run: create extension vector
  external:
    url: "" # postgres://USER@HOST:5432/DATABASE?sslmode=verify-full
    passwordSecret: "" # with the key `password`
    caConfigMap: "" # with the key `ca.crt`, for a server that a private authority vouches for

nats:
  image: docker.io/library/nats:2-alpine
  resources:
    requests: {cpu: 20m, memory: 32Mi}
    limits: {memory: 256Mi}
  nodeSelector: {}
  tolerations: []
  # With a url, no NATS is installed. The server needs JetStream.
  external:
    url: "" # nats://HOST:4222, or tls://HOST:4222 with a certificate from a public authority
    tokenSecret: "" # with the key `token`

artifacts:
  # Artifacts and uploads that were last stored or used this long ago are deleted. Runs and receipts stay. 0 keeps them.
  retentionDays: 0
  # With a bucket, new artifacts go there instead of into the database.
  s3:
    bucket: ""
    prefix: ""
    region: us-east-1
    endpoint: "" # for a server other than Amazon's
    credentialsSecret: "" # with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; leave it out for pod identity

keys:
  # Otherwise a hook makes the Secret RELEASE-keys, once. It outlives the release.
  existingSecret: ""
  # Raise a key's number to replace it.
  versions: {signing-key.pem: 1, session-key: 1}

mesh:
  # Raise it to replace the authority behind the services' certificates.
  authorityVersion: 1
  # How long each of a rotation's three steps is given to reach every pod.
  overlapSeconds: 3600
  renewSchedule: "17 3 * * *"
  certManager:
    # With a name, cert-manager issues the certificates. Use an authority that issues for nothing else.
    issuerRef: {}

rbac:
  # false installs nothing outside namespaces. An administrator then applies crds/ before each install and upgrade.
  clusterScoped: true
  # On a busy API server, ranks the operator's Lease and Runs above its pods and Events.
  flowSchemas: false

networkPolicy:
  enabled: true
  dns:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
  # As policies see it, which is after Service translation. No cidrs means any address.
  apiServer: {cidrs: [], ports: [443, 6443]}
  # Who may call the edge, and read metrics. Empty means any pod or address.
  edgeFrom: []
  metricsFrom: []
  # Egress rules for private git hosts, registries and model servers, and for any IPv6 address. Sealed pods never get them.
  privateEgress: []

telemetry:
  logLevel: info
  # OTLP over HTTP, such as http://collector.monitoring:4318.
  otlpEndpoint: ""

monitoring:
  serviceMonitor: {enabled: false, labels: {}, interval: 30s}
  alerts: {enabled: false, labels: {}}
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}
