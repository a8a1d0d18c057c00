{{/* Each service's own variables, as a map. Those that follow from topology.yaml are in services.yaml. */}}

{{- define "runassay.env.edge" -}}
RUNASSAY_PUBLIC_URL: {{ trimSuffix "/" .Values.publicUrl | quote }}
{{- $edge := printf "%s-edge" (include "runassay.name" .) }}
{{- $full := printf "%s.%s" $edge .Release.Namespace }}
{{- $plans := dict }}
{{- range $tenant, $settings := .Values.tenants }}{{ with $settings.plan }}{{ $_ := set $plans $tenant . }}{{ end }}{{ end }}
{{- $disabled := list }}
{{- range $pool, $given := .Values.engines }}{{ if eq (toString $given.enabled) "false" }}{{ $disabled = append $disabled $pool }}{{ end }}{{ end }}
RUNASSAY_DISABLED_ENGINES: {{ join "," $disabled | quote }}
RUNASSAY_PLANS: {{ toJson .Values.plans | quote }}
RUNASSAY_TENANT_PLANS: {{ toJson $plans | quote }}
{{- with .Values.access }}
RUNASSAY_SIGN_UP: {{ .signUp }}
RUNASSAY_SIGN_UP_PLAN: {{ quote .signUpPlan }}
RUNASSAY_PASSWORDS: {{ quote .passwords }}
RUNASSAY_ALLOWED_HOSTS: {{ concat (list $edge $full (print $full ".svc") (print $full ".svc.cluster.local")) .allowedHosts | join "," | quote }}
RUNASSAY_ALLOWED_ORIGINS: {{ join "," .allowedOrigins | quote }}
RUNASSAY_PROXY_HOPS: {{ int .proxyHops | quote }}
RUNASSAY_REQUESTS_PER_MINUTE: {{ int .limits.requestsPerMinute | quote }}
RUNASSAY_OPEN_REQUESTS: {{ int .limits.openRequests | quote }}
RUNASSAY_CONNECTIONS: {{ int .limits.connections | quote }}
{{- if .oidc.issuer }}
RUNASSAY_OIDC: {{ omit .oidc "clientSecret" | toJson | quote }}
{{- with .oidc.clientSecret }}
RUNASSAY_OIDC_CLIENT_SECRET: {secretKeyRef: {name: {{ quote . }}, key: client-secret}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "runassay.env.orchestrator" -}}
{{- $name := include "runassay.name" . }}
{{- $caps := dict }}
{{- range $tenant, $settings := .Values.tenants }}{{ $_ := set $caps $tenant (pick $settings "maxRunning" "maxQueued") }}{{ end }}
{{- /* So that Runs from kubectl, which pass no edge, count against the plan too. */}}
{{- range $tenant, $settings := .Values.tenants }}
{{- range $.Values.plans }}
{{- if eq .level ($settings.plan | default "") }}{{ $_ := set $caps $tenant (merge (pick . "monthlyRuns") (get $caps $tenant)) }}{{ end }}
{{- end }}
{{- end }}
RUNASSAY_CAPS: {{ dict "defaults" .Values.tenantDefaults "tenants" $caps | toJson | quote }}
RUNASSAY_WORKER_SUBJECT: system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}-engine
NODE_EXTRA_CA_CERTS: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
{{- with .Values.nats.external }}
{{- if .url }}
RUNASSAY_NATS_URL: {{ quote .url }}
{{- with .tokenSecret }}
RUNASSAY_NATS_TOKEN: {secretKeyRef: {name: {{ quote . }}, key: token}}
{{- end }}
{{- else }}
RUNASSAY_NATS_URL: nats://{{ $name }}-nats:4222
RUNASSAY_NATS_TOKEN: {secretKeyRef: {name: {{ include "runassay.keysSecret" $ }}, key: nats-token}}
{{- end }}
{{- end }}
{{- end }}

{{- define "runassay.env.evidence" -}}
RUNASSAY_RETENTION_DAYS: {{ .Values.artifacts.retentionDays }}
{{- with .Values.artifacts.s3 }}
{{- if .bucket }}
RUNASSAY_S3_BUCKET: {{ quote .bucket }}
RUNASSAY_S3_PREFIX: {{ quote .prefix }}
AWS_REGION: {{ quote .region }}
# A node's own role is never the service's.
AWS_EC2_METADATA_DISABLED: "true"
{{- with .endpoint }}
RUNASSAY_S3_ENDPOINT: {{ quote . }}
{{- end }}
{{- with .credentialsSecret }}
AWS_ACCESS_KEY_ID: {secretKeyRef: {name: {{ quote . }}, key: AWS_ACCESS_KEY_ID}}
AWS_SECRET_ACCESS_KEY: {secretKeyRef: {name: {{ quote . }}, key: AWS_SECRET_ACCESS_KEY}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "runassay.env.vectorstore" -}}
{{- with .Values.knowledge }}
RUNASSAY_EMBEDDINGS: {{ quote .embeddings }}
RUNASSAY_EMBEDDING_MODEL: {{ quote .model }}
RUNASSAY_EMBEDDING_URL: {{ quote .url }}
RUNASSAY_REMOTE_COLLECTIONS: {{ toJson .remoteCollections | quote }}
{{- $secret := .secret }}
{{- if $secret }}
RUNASSAY_EMBEDDING_KEY: {secretKeyRef: {name: {{ quote $secret }}, key: RUNASSAY_EMBEDDING_KEY, optional: true}}
{{- range .remoteCollections }}
{{- with .tokenVariable }}
{{ quote . }}: {secretKeyRef: {name: {{ quote $secret }}, key: {{ quote . }}}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "runassay.env.operator" -}}
RUNASSAY_NAMESPACE: {{ quote .Release.Namespace }}
RUNASSAY_NAMESPACE_TENANTS: {{ include "runassay.namespaces" . | quote }}
RUNASSAY_ENGINE_PODS: {{ include "runassay.enginePods" . | fromYaml | toJson | quote }}
RUNASSAY_MIRROR_PER_SECOND: {{ .Values.mirror.perSecond }}
RUNASSAY_MIRROR_TTL_SECONDS: {{ int .Values.mirror.ttlSeconds }}
{{- end }}

{{/* What the operator puts in the pods of every Engine. */}}
{{- define "runassay.enginePods" -}}
{{- $name := include "runassay.name" . }}
{{- $hosts := list }}
labels: {{- include "runassay.labels" (list . "engine") | nindent 2 }}
serviceAccountName: {{ $name }}-engine
trustSecret: {{ $name }}-engine-tls
imagePullPolicy: {{ .Values.image.pullPolicy }}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
env:
  RUNASSAY_LOG_LEVEL: {{ .Values.telemetry.logLevel }}
  {{- range $service, $needs := include "runassay.topology" . | fromYaml }}
  {{- if $needs.rpc }}
  {{- $hosts = append $hosts (printf "%s-%s" $name $service) }}
  RUNASSAY_{{ upper $service }}: dns:///{{ last $hosts }}:9001
  {{- end }}
  {{- end }}
hosts: {{ toJson $hosts }}
{{- end }}

{{- define "runassay.env.database" -}}
{{- with .Values.postgres.external }}
{{- if .url }}
{{- $ca := empty .caConfigMap | ternary "" (printf "%ssslrootcert=/etc/runassay/database/ca.crt" (contains "?" .url | ternary "&" "?")) }}
RUNASSAY_DATABASE_URL: {{ print .url $ca | quote }}
{{- with .passwordSecret }}
PGPASSWORD: {secretKeyRef: {name: {{ quote . }}, key: password}}
{{- end }}
{{- else }}
RUNASSAY_DATABASE_URL: postgres://runassay@{{ include "runassay.name" $ }}-postgres:5432/runassay
PGPASSWORD: {secretKeyRef: {name: {{ include "runassay.keysSecret" $ }}, key: postgres-password}}
{{- end }}
{{- end }}
{{- end }}
