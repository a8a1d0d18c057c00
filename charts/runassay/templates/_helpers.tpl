{{/* Templates that need more than the root take a list, with the root first. */}}

{{- define "runassay.name" -}}
{{ contains "runassay" .Release.Name | ternary .Release.Name (printf "%s-runassay" .Release.Name) | trunc 36 | trimSuffix "-" }}
{{- end }}

{{- define "runassay.release" -}}
app.kubernetes.io/name: runassay
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* (root, component) */}}
{{- define "runassay.selector" -}}
{{ include "runassay.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* (root, component) */}}
{{- define "runassay.labels" -}}
{{ include "runassay.selector" . }}
app.kubernetes.io/part-of: runassay
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* (root, component, name after the release's) */}}
{{- define "runassay.metadata" -}}
name: {{ include "runassay.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "runassay.labels" (slice . 0 2) | nindent 2 }}
{{- end }}

{{/* (root, image) */}}
{{- define "runassay.image" -}}
{{- $ := first . }}{{ $name := last . }}
{{- if contains "/" $name }}{{ $name }}
{{- else }}{{ $.Values.image.registry }}/{{ $name }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}
{{- with get $.Values.image.digests $name }}@{{ . }}{{ end }}
{{- end }}
{{- end }}

{{- define "runassay.topology" -}}
{{ .Files.Get "topology.yaml" }}
{{- end }}

{{/* (root, service): its values over the defaults. */}}
{{- define "runassay.service" -}}
{{- $ := first . }}
{{- mergeOverwrite (deepCopy $.Values.serviceDefaults) (get $.Values.services (last .) | default dict) | toYaml }}
{{- end }}

{{- define "runassay.keysSecret" -}}
{{ .Values.keys.existingSecret | default (printf "%s-keys" (include "runassay.name" .)) }}
{{- end }}

{{- define "runassay.publicHost" -}}
{{ (urlParse .Values.publicUrl).hostname }}
{{- end }}

{{/* (url, the port if it names none) */}}
{{- define "runassay.port" -}}
{{- $url := urlParse (first .) }}
{{- regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (get (dict "http" 80 "https" 443) $url.scheme) | default (last .) }}
{{- end }}

{{/* Each watched namespace's tenant, as JSON. */}}
{{- define "runassay.namespaces" -}}
{{- $tenants := dict }}
{{- range $tenant, $settings := .Values.tenants }}
{{- range $settings.namespaces }}
{{- if hasKey $tenants . }}{{ fail (printf "tenants: the namespace %s is listed for both %s and %s; it can belong to one" . (get $tenants .) $tenant) }}{{ end }}
{{- $_ := set $tenants . $tenant }}
{{- end }}
{{- end }}
{{- merge $tenants (dict .Release.Namespace "default") | toJson }}
{{- end }}

{{/* (root, user id): what the restricted profile asks of a pod. */}}
{{- define "runassay.pod" -}}
enableServiceLinks: false
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* (root, values with image and resources) */}}
{{- define "runassay.container" -}}
image: {{ include "runassay.image" (list (first .) (last .).image) | quote }}
imagePullPolicy: {{ (first .).Values.image.pullPolicy }}
resources: {{ toJson (last .).resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "runassay.placement" -}}
nodeSelector: {{ toJson .nodeSelector }}
tolerations: {{ toJson .tolerations }}
affinity: {{ .affinity | default dict | toJson }}
{{- end }}

{{/* A map of variables as a container's list. A map in it is a valueFrom. */}}
{{- define "runassay.envList" -}}
{{- range $name, $value := . }}
- name: {{ quote $name }}
  {{- if kindIs "map" $value }}
  valueFrom: {{ toJson $value }}
  {{- else }}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
{{- end }}
{{- end }}
