{{- /* Settings that contradict each other. values.schema.json checks each alone. */}}
{{- $topology := include "runassay.topology" . | fromYaml }}
{{- range $service, $given := .Values.services }}
{{- if not (hasKey $topology $service) }}{{ fail (printf "services.%s: there is no such service; they are: %s" $service (keys $topology | sortAlpha | join ", ")) }}{{ end }}
{{- $values := include "runassay.service" (list $ $service) | fromYaml }}
{{- if and $values.autoscaling.enabled (gt (int $values.replicas) (int $values.autoscaling.maxReplicas)) }}
{{- fail (printf "services.%s: replicas is the least under autoscaling, and must not exceed autoscaling.maxReplicas" $service) }}
{{- end }}
{{- end }}
{{- if dig "operator" "autoscaling" "enabled" false .Values.services }}{{ fail "services.operator.autoscaling: one replica leads, so more add nothing; set replicas: 2" }}{{ end }}
{{- with .Values.postgres.external }}
{{- if and (not .url) (or .passwordSecret .caConfigMap) }}{{ fail "postgres.external needs a url" }}{{ end }}
{{- if regexMatch "://[^/@]*:[^/@]*@|[?&]password=" .url }}{{ fail "postgres.external.url holds a password; put it in the Secret that passwordSecret names" }}{{ end }}
{{- end }}
{{- if and .Values.nats.external.tokenSecret (not .Values.nats.external.url) }}{{ fail "nats.external needs a url" }}{{ end }}
{{- if contains "@" .Values.nats.external.url }}{{ fail "nats.external.url holds a login; use tokenSecret, or give services.orchestrator.env.RUNASSAY_NATS_URL a secretKeyRef as well" }}{{ end }}
{{- $levels := list }}
{{- range .Values.plans }}{{ $levels = append $levels .level }}{{ end }}
{{- range $tenant, $settings := .Values.tenants }}
{{- if and $settings.plan (not (has $settings.plan $levels)) }}{{ fail (printf "tenants.%s.plan: there is no plan %s; they are: %s" $tenant $settings.plan (join ", " $levels)) }}{{ end }}
{{- end }}
{{- with .Values.artifacts.s3 }}
{{- if and (not .bucket) (or .endpoint .credentialsSecret .prefix) }}{{ fail "artifacts.s3 needs a bucket" }}{{ end }}
{{- end }}
{{- if and .Values.mesh.certManager.issuerRef (gt (int .Values.mesh.authorityVersion) 1) }}{{ fail "mesh.authorityVersion has no effect under cert-manager; rotate the issuer's authority instead" }}{{ end }}
{{- range $pool, $_ := .Values.engines }}
{{- if regexMatch "^(verify|prepare)-" $pool }}{{ fail (printf "engines.%s: set it under toolchains.NAME.verify or toolchains.NAME.prepare" $pool) }}{{ end }}
{{- end }}
