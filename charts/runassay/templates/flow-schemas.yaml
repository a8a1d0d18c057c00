{{- if .Values.rbac.flowSchemas }}
{{- if not .Values.rbac.clusterScoped }}{{ fail "rbac.flowSchemas needs rbac.clusterScoped" }}{{ end }}
{{- $name := include "runassay.name" . }}
{{- /* The rest, which is pods and Events, stays with other service accounts in workload-low. */}}
{{- range $level, $rule := dict "leader-election" (list "coordination.k8s.io" "leases") "workload-high" (list "runassay.dev" "runs" "runs/status") }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ $name }}-{{ $.Release.Namespace }}-{{ $level }}
  labels: {{- include "runassay.labels" (list $ "operator") | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: {{ $level }}}
  matchingPrecedence: 8000
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: {{ $name }}-operator, namespace: {{ quote $.Release.Namespace }}}}
      resourceRules:
        - {apiGroups: [{{ first $rule }}], resources: {{ toJson (rest $rule) }}, verbs: ["*"], namespaces: ["*"]}
{{- end }}
{{- end }}
