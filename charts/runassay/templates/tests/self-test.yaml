{{- $name := include "runassay.name" . }}
{{- $values := include "runassay.service" (list . "edge") | fromYaml }}
{{- $env := dict "RUNASSAY_EDGE_URL" (printf "http://%s-edge:8080" $name) "RUNASSAY_PROBE_HOST" (printf "%s-orchestrator" $name) -}}
# A Job, since some network plugins apply no policy to a pod without an owner.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "runassay.metadata" (list . "test") | nindent 2 }}
  annotations: {{- include "runassay.hook" (list "test" 0) | nindent 4 }}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {{- include "runassay.labels" (list . "test") | nindent 8 }}
    spec:
      {{- include "runassay.pod" (list . 1000) | nindent 6 }}
      {{- include "runassay.placement" $values | nindent 6 }}
      automountServiceAccountToken: false
      restartPolicy: Never
      containers:
        - name: test
          {{- include "runassay.container" (list . $values) | nindent 10 }}
          command: [runassay, service, self-test]
          env: {{- include "runassay.env.database" . | fromYaml | merge $env | include "runassay.envList" | indent 12 }}
          {{- with .Values.postgres.external.caConfigMap }}
          volumeMounts: [{name: database, mountPath: /etc/runassay/database}]
      volumes: [{name: database, configMap: {name: {{ quote . }}}}]
          {{- end }}
