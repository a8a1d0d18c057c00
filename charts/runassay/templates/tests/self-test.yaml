{{- $name := include "runassay.name" . }}
{{- $values := include "runassay.service" (list . "edge") | fromYaml }}
{{- $env := dict "RUNASSAY_EDGE_URL" (printf "http://%s-edge" $name) "RUNASSAY_PROBE_HOST" (printf "%s-orchestrator" $name) -}}
apiVersion: v1
kind: Pod
metadata:
  {{- include "runassay.metadata" (list . "test") | nindent 2 }}
  annotations: {{- include "runassay.hook" (list "test" 0) | nindent 4 }}
spec:
  {{- include "runassay.pod" (list . 1000) | nindent 2 }}
  {{- include "runassay.placement" $values | nindent 2 }}
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
    - name: test
      {{- include "runassay.container" (list . $values) | nindent 6 }}
      command: [runassay, service, self-test]
      env: {{- include "runassay.env.database" . | fromYaml | merge $env | include "runassay.envList" | indent 8 }}
      {{- with .Values.postgres.external.caConfigMap }}
      volumeMounts: [{name: database, mountPath: /etc/runassay/database}]
  volumes: [{name: database, configMap: {name: {{ quote . }}}}]
      {{- end }}
