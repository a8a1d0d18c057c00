{{- if not .Values.postgres.external.url }}
{{- $own := list . "postgres" }}
apiVersion: v1
kind: Service
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  selector: {{- include "runassay.selector" $own | nindent 4 }}
  ports: [{name: postgres, port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  serviceName: {{ include "runassay.name" . }}-postgres
  selector:
    matchLabels: {{- include "runassay.selector" $own | nindent 6 }}
  template:
    metadata:
      # No version among these, or every upgrade of runassay would restart the database.
      labels:
        {{- include "runassay.selector" $own | nindent 8 }}
        app.kubernetes.io/part-of: runassay
        app.kubernetes.io/managed-by: {{ .Release.Service }}
    spec:
      {{- include "runassay.pod" (list . 999) | nindent 6 }}
      {{- include "runassay.placement" .Values.postgres | nindent 6 }}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      containers:
        - name: postgres
          {{- include "runassay.container" (list . .Values.postgres) | nindent 10 }}
          command:
            - bash
            - -ec
            # A first start that is cut short leaves no folder that looks finished.
            - |
              if [ ! -d "$PGDATA" ]; then
                rm -rf /data/new
                initdb -D /data/new -U runassay -E UTF8 --locale C.UTF-8 -A scram-sha-256 --pwfile=<(echo "$PGPASSWORD")
                echo 'host all all all scram-sha-256' >>/data/new/pg_hba.conf
                echo 'create database runassay' | postgres --single -D /data/new postgres
                mv /data/new "$PGDATA"
              fi
              chmod 700 "$PGDATA"
              exec postgres -c listen_addresses='*' -c max_connections=300 -k /tmp
          env:
            - {name: PGDATA, value: /data/pg}
            - {name: PGHOST, value: /tmp}
            - {name: PGUSER, value: runassay}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: {{ include "runassay.keysSecret" . }}, key: postgres-password}
          ports: [{name: postgres, containerPort: 5432}]
          startupProbe:
            exec: {command: [pg_isready, --quiet]}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 900
          # SIGTERM would wait for every client to leave.
          lifecycle:
            preStop:
              exec: {command: [pg_ctl, stop, --mode, fast]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - {name: tmp, emptyDir: {sizeLimit: 64Mi}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 512Mi}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.postgres.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.postgres.storage }}}
{{- end }}
