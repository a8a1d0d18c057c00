{{- $name := include "runassay.name" . }}
{{- $before := include "runassay.hook" (list "pre-install,pre-upgrade" 0) | fromYaml }}
{{- $work := include "runassay.meshUpkeep" . | fromYaml }}
{{- if not .Values.keys.existingSecret }}
{{- $keys := dict "postgres-password" 1 "nats-token" 1 }}
{{- range $_, $needs := include "runassay.topology" . | fromYaml }}
{{- range $needs.keys }}{{ $_ := set $keys . (get $.Values.keys.versions . | default 1) }}{{ end }}
{{- end }}
{{- $_ := set $work "keys" $keys }}
{{- end }}
{{- $_ := set $work "crds" .Values.rbac.clusterScoped }}

{{- include "runassay.jobAccount" (list . "prepare" $before) }}
{{- if .Values.networkPolicy.enabled }}
---
{{ include "runassay.jobPolicy" (list . "prepare" $before) }}
{{- end }}
{{- if .Values.rbac.clusterScoped }}
{{- $role := printf "%s-%s-prepare" $name .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $role }}, annotations: {{ toJson $before }}}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [runs.runassay.dev, engines.runassay.dev]
    # Argo CD runs this hook before it applies crds/. With names, `create` allows a server-side apply of these alone.
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $role }}, annotations: {{ toJson $before }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}-prepare, namespace: {{ quote .Release.Namespace }}}]
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "runassay.metadata" (list . "prepare") | nindent 2 }}
  annotations: {{- include "runassay.hook" (list "pre-install,pre-upgrade" 1) | nindent 4 }}
spec: {{- include "runassay.job" (list . "prepare" "prepare" "prepare" (dict "RUNASSAY_PREPARE" (toJson $work))) | nindent 2 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "runassay.metadata" (list . "upkeep" "wind-down") | nindent 2 }}
  annotations: {{- include "runassay.hook" (list "pre-delete" 0) | nindent 4 }}
spec: {{- include "runassay.job" (list . "upkeep" "operator" "wind-down" (dict "RUNASSAY_NAMESPACE_TENANTS" (include "runassay.namespaces" .))) | nindent 2 }}
