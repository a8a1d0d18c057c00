{{- $name := include "runassay.name" . }}
{{- with .Values.mesh.certManager.issuerRef }}
{{- $issuer := . }}
{{- /* Engine pods mount only ca.crt of theirs, and no service accepts its name. */}}
{{- range $service := append (include "runassay.topology" $ | fromYaml | keys | sortAlpha) "engine" }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "runassay.metadata" (list $ $service) | nindent 2 }}
spec:
  secretName: {{ $name }}-{{ $service }}-tls
  issuerRef: {{ toJson $issuer }}
  dnsNames: [{{ eq $service "engine" | ternary "unused" $service }}.mesh.runassay]
  usages: [digital signature, server auth, client auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
{{- end }}
{{- else }}
{{- include "runassay.jobAccount" (list . "upkeep" dict) }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "runassay.metadata" (list . "upkeep" "renew") | nindent 2 }}
spec:
  schedule: {{ quote .Values.mesh.renewSchedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    {{- $work := include "runassay.meshUpkeep" . | fromYaml | toJson }}
    spec: {{- include "runassay.job" (list . "upkeep" "upkeep" "prepare" (dict "RUNASSAY_PREPARE" $work)) | nindent 6 }}
{{- end }}
