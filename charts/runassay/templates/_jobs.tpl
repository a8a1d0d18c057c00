{{/* Parts of the short jobs that prepare, renew and wind down a release. */}}

{{/* (root, component, annotations): lets the component's pods call the API server. */}}
{{- define "runassay.jobPolicy" -}}
{{- $own := slice . 0 2 -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "runassay.metadata" $own | nindent 2 }}
  annotations: {{ toJson (last .) }}
spec:
  podSelector:
    matchLabels: {{- include "runassay.selector" $own | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress: {{- include "runassay.egress.apiServer" (first .) | indent 4 }}
{{- end }}

{{/* (root, component, annotations): a service account with the rights that runassay.jobRules gives the component. */}}
{{- define "runassay.jobAccount" -}}
{{- $ := first . }}{{ $own := slice . 0 2 }}{{ $annotations := index . 2 }}
{{- $name := printf "%s-%s" (include "runassay.name" $) (last $own) }}
{{- range $kind := list "ServiceAccount" "Role" "RoleBinding" }}
---
apiVersion: {{ eq $kind "ServiceAccount" | ternary "v1" "rbac.authorization.k8s.io/v1" }}
kind: {{ $kind }}
metadata:
  {{- include "runassay.metadata" $own | nindent 2 }}
  annotations: {{ toJson $annotations }}
{{- if eq $kind "Role" }}
rules: {{ toJson (last $own | get (include "runassay.jobRules" $ | fromYaml)) }}
{{- else if eq $kind "RoleBinding" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}]
{{- end }}
{{- end }}
{{- end }}

{{- define "runassay.jobRules" -}}
{{- $name := include "runassay.name" . }}
{{- $secrets := list (printf "%s-mesh-ca" $name) (printf "%s-engine-tls" $name) }}
{{- range $service, $_ := include "runassay.topology" . | fromYaml }}{{ $secrets = append $secrets (printf "%s-%s-tls" $name $service) }}{{ end }}
upkeep:
  - {apiGroups: [""], resources: [secrets], verbs: [get, update], resourceNames: {{ toJson $secrets }}}
prepare:
  - {apiGroups: [""], resources: [secrets], verbs: [get, update], resourceNames: {{ printf "%s-keys" $name | append $secrets | toJson }}}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
{{- end }}

{{/* What `runassay service prepare` needs to keep the certificates, as a map. */}}
{{- define "runassay.meshUpkeep" -}}
prefix: {{ include "runassay.name" . }}
labels: {{- include "runassay.selector" (list . "keys") | nindent 2 }}
{{- if not .Values.mesh.certManager.issuerRef }}
mesh:
  services: {{ include "runassay.topology" . | fromYaml | keys | sortAlpha | toJson }}
  version: {{ int .Values.mesh.authorityVersion }}
  overlapSeconds: {{ int .Values.mesh.overlapSeconds }}
{{- end }}
{{- end }}

{{/* (root, component, service account, command, variables): a Job's spec. */}}
{{- define "runassay.job" -}}
{{- $ := first . }}
{{- $values := include "runassay.service" (list $ "operator") | fromYaml -}}
backoffLimit: 3
activeDeadlineSeconds: 600
ttlSecondsAfterFinished: 600
template:
  metadata:
    labels: {{- include "runassay.labels" (slice . 0 2) | nindent 6 }}
  spec:
    {{- include "runassay.pod" (list $ 1000) | nindent 4 }}
    {{- include "runassay.placement" $values | nindent 4 }}
    serviceAccountName: {{ include "runassay.name" $ }}-{{ index . 2 }}
    restartPolicy: Never
    containers:
      - name: {{ index . 3 }}
        {{- include "runassay.container" (list $ $values) | nindent 8 }}
        command: [runassay, service, {{ index . 3 }}]
        env: {{- merge (dict "RUNASSAY_NAMESPACE" $.Release.Namespace) (last .) | include "runassay.envList" | indent 10 }}
{{- end }}

{{/* (events, weight): a hook that leaves nothing behind, and prints its log if it fails. */}}
{{- define "runassay.hook" -}}
helm.sh/hook: {{ first . }}
helm.sh/hook-weight: {{ last . | quote }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
helm.sh/hook-output-log-policy: hook-failed
{{- end }}
