{{- if not .Values.nats.external.url }}
{{- $own := list . "nats" }}
apiVersion: v1
kind: Service
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  selector: {{- include "runassay.selector" $own | nindent 4 }}
  ports: [{name: nats, port: 4222}]
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
data:
  nats.conf: |
    authorization { token: $QUOTED_TOKEN }
    jetstream { store_dir: /data, max_memory_store: 128MB }
---
# It only announces what the database holds, so it needs no volume that lasts.
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "runassay.selector" $own | nindent 6 }}
  template:
    metadata:
      labels: {{- include "runassay.labels" $own | nindent 8 }}
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: data}
    spec:
      {{- include "runassay.pod" (list . 1000) | nindent 6 }}
      {{- include "runassay.placement" .Values.nats | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: nats
          {{- include "runassay.container" (list . .Values.nats) | nindent 10 }}
          command: [nats-server, --config, /etc/nats/nats.conf, --http_port, "8222"]
          env:
            - name: TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "runassay.keysSecret" . }}, key: nats-token}
            # Unquoted, a token that starts with a digit is read as a number.
            - {name: QUOTED_TOKEN, value: '"$(TOKEN)"'}
          ports: [{name: nats, containerPort: 4222}]
          startupProbe:
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 1
            failureThreshold: 120
          volumeMounts:
            - {name: config, mountPath: /etc/nats}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: {{ include "runassay.name" . }}-nats}}
        - {name: data, emptyDir: {sizeLimit: 64Mi}}
{{- end }}
