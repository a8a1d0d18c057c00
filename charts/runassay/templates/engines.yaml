{{- $name := include "runassay.name" . }}
{{- $engines := deepCopy .Values.engines }}
{{- range $toolchain, $given := .Values.toolchains }}
{{- $settings := mergeOverwrite (deepCopy $.Values.toolchainDefaults) $given }}
{{- if ne (toString $settings.enabled) "false" }}
{{- if not $settings.image }}{{ fail (printf "toolchains.%s.image is required" $toolchain) }}{{ end }}
{{- $sandbox := pick $settings "image" "resources" "env" }}
{{- $host := printf "%s-orchestrator" $name }}
{{- $seal := dict "RUNASSAY_SEAL_PROBE" (printf "%s:9002" $host) "RUNASSAY_SEAL_CONTROL" (printf "%s:9001" $host) }}
{{- $verify := dict "sandbox" (deepCopy $sandbox) "singleUse" true "network" "sealed" "env" $seal }}
{{- $prepare := dict "sandbox" (deepCopy $sandbox) "singleUse" true "network" "public" "env" (dict "RUNASSAY_GIT_HOSTS" (join "," $.Values.source.gitHosts)) }}
{{- $_ := set $engines (printf "verify-%s" $toolchain) (mergeOverwrite $settings.verify $verify) }}
{{- $_ := set $engines (printf "prepare-%s" $toolchain) (mergeOverwrite $settings.prepare $prepare) }}
{{- end }}
{{- end }}

{{- range $pool, $given := $engines }}
{{- if ne (toString $given.enabled) "false" }}
{{- $spec := omit (mergeOverwrite (deepCopy $.Values.engineDefaults) $given) "enabled" }}
{{- $_ := set $spec "image" (include "runassay.image" (list $ $spec.image)) }}
{{- with $spec.sandbox }}{{ $_ := set . "image" (include "runassay.image" (list $ .image)) }}{{ end }}
---
apiVersion: runassay.dev/v1alpha1
kind: Engine
metadata:
  name: {{ quote $pool }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "runassay.labels" (list $ "engine") | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
---
# It has no rights. Its tokens prove to the orchestrator which pod is calling.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "runassay.metadata" (list . "engine") | nindent 2 }}
automountServiceAccountToken: false
