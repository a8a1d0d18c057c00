{{- $name := include "runassay.name" . }}
{{- $here := printf "namespace=%q" .Release.Namespace }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "runassay.monitoringMetadata" (list $ .labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "runassay.release" $ | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "runassay.monitoringMetadata" (list $ .labels) | nindent 2 }}
spec:
  groups:
    - name: runassay
      rules:
        - alert: RunassayHasNoLeader
          expr: 'absent(runassay_operator_leader{ {{- $here -}} } == 1)'
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "No operator leads, so no Run is admitted and no engine pod is started."}
        - alert: RunassayServiceDown
          expr: 'max by (job) (up{ {{- $here }}, job=~"{{ $name }}-.*"}) == 0'
          for: 2m
          labels: {severity: critical}
          annotations: {summary: {{ quote "No replica of {{ $labels.job }} answers." }}}
        - alert: RunassayQueueIsStuck
          expr: 'max by (pool) (runassay_queue_age_seconds{ {{- $here -}} }) > 600'
          for: 5m
          labels: {severity: warning}
          annotations: {summary: {{ quote "A run has waited over ten minutes for {{ $labels.pool }}. See: kubectl get engines" }}}
        - alert: RunassayReconcilesFail
          expr: 'sum by (controller) (rate(runassay_reconcile_errors_total{ {{- $here -}} }[5m])) > 0.02'
          for: 15m
          labels: {severity: warning}
          annotations: {summary: {{ quote "The operator keeps failing on {{ $labels.controller }}. Its log has the cause." }}}
        - alert: RunassayRunsFail
          expr: 'sum(rate(runassay_runs_finished_total{ {{- $here }}, phase="Failed"}[15m])) / sum(rate(runassay_runs_finished_total{ {{- $here -}} }[15m])) > 0.2'
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "Over a fifth of runs end without their work being done. A FAILED verdict does not count."}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
{{- $panels := list }}
{{- range $index, $panel := $.Files.Get "dashboard.yaml" | replace "HERE" $here | fromYamlArray }}
{{- $place := dict "w" 12 "h" 8 "x" (mul 12 (mod $index 2)) "y" (mul 8 (div $index 2)) }}
{{- $targets := list (dict "refId" "A" "expr" $panel.expr "legendFormat" $panel.legend) }}
{{- $fields := dict "defaults" (dict "unit" ($panel.unit | default "short")) }}
{{- $panels = append $panels (dict "id" (add1 $index) "type" "timeseries" "title" $panel.title "gridPos" $place "targets" $targets "fieldConfig" $fields "datasource" (dict "uid" "${datasource}")) }}
{{- end }}
{{- $source := dict "name" "datasource" "type" "datasource" "query" "prometheus" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "runassay.monitoringMetadata" (list $ .labels) | nindent 2 }}
data:
  runassay-{{ $.Release.Namespace }}.json: {{ dict "title" (printf "runassay (%s)" $.Release.Namespace) "schemaVersion" 39 "time" (dict "from" "now-6h" "to" "now") "templating" (dict "list" (list $source)) "panels" $panels | toJson | quote }}
{{- end }}
{{- end }}

{{/* (root, more labels) */}}
{{- define "runassay.monitoringMetadata" -}}
{{ include "runassay.metadata" (list (first .) "monitoring") | fromYaml | merge (dict "labels" (deepCopy (last .))) | toYaml }}
{{- end }}
