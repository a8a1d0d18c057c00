{{- $name := include "runassay.name" . }}
{{- range $namespace, $_ := include "runassay.namespaces" . | fromJson }}
{{- $role := printf "%s-operator-%s" $name $.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $role }}
  namespace: {{ quote $namespace }}
  labels: {{- include "runassay.labels" (list $ "operator") | nindent 4 }}
rules:
  - {apiGroups: [runassay.dev], resources: [runs], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [runassay.dev], resources: [runs/status], verbs: [update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  {{- if eq $namespace $.Release.Namespace }}
  - {apiGroups: [runassay.dev], resources: [engines], verbs: [list, watch, delete]}
  - {apiGroups: [runassay.dev], resources: [engines/status], verbs: [update]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [runassay-operator], verbs: [get, update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $role }}
  namespace: {{ quote $namespace }}
  labels: {{- include "runassay.labels" (list $ "operator") | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}-operator, namespace: {{ quote $.Release.Namespace }}}
{{- end }}

{{- if .Values.rbac.clusterScoped }}
{{- /* Writing an Engine amounts to creating pods, so neither role may. */}}
{{- range $access := list "view" "edit" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-{{ $.Release.Namespace }}-{{ $access }}
  labels:
    {{- include "runassay.labels" (list $ "operator") | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $access }}: "true"
rules:
  {{- if eq $access "view" }}
  - {apiGroups: [runassay.dev], resources: [runs, engines], verbs: [get, list, watch]}
  {{- else }}
  - {apiGroups: [runassay.dev], resources: [runs], verbs: [create, update, patch, delete, deletecollection]}
  {{- end }}
{{- end }}
{{- end }}
