{{- $name := include "runassay.name" . }}
{{- range $service, $needs := include "runassay.topology" . | fromYaml }}
{{- $values := include "runassay.service" (list $ $service) | fromYaml }}
{{- $scaled := and $values.autoscaling.enabled (ne $service "operator") }}
{{- $own := list $ $service }}

{{- $env := dict "RUNASSAY_LOG_LEVEL" $.Values.telemetry.logLevel }}
{{- with $.Values.telemetry.otlpEndpoint }}{{ $_ := set $env "OTEL_EXPORTER_OTLP_ENDPOINT" . }}{{ end }}
{{- range $needs.calls }}{{ $_ := set $env (printf "RUNASSAY_%s" (upper .)) (printf "dns:///%s-%s:9000" $name .) }}{{ end }}
{{- if $needs.database }}{{ $env = merge $env (include "runassay.env.database" $ | fromYaml) }}{{ end }}
{{- $env = mergeOverwrite $env (include (printf "runassay.env.%s" $service) $ | fromYaml) }}
{{- range $variable, $value := $values.env }}{{ $_ := set $env $variable $value }}{{ end }}

{{- $mounts := list (dict "name" "tmp" "mountPath" "/tmp") (dict "name" "tls" "mountPath" "/etc/runassay/tls") }}
{{- $volumes := list (dict "name" "tmp" "emptyDir" (dict "sizeLimit" "8Gi")) (dict "name" "tls" "secret" (dict "secretName" (printf "%s-%s-tls" $name $service))) }}
{{- $versions := dict }}
{{- with $needs.keys }}
{{- $items := list }}
{{- range . }}
{{- $items = append $items (dict "key" . "path" .) }}
{{- $_ := set $versions . (get $.Values.keys.versions . | default 1) }}
{{- end }}
{{- $mounts = append $mounts (dict "name" "keys" "mountPath" "/etc/runassay/secrets") }}
{{- $volumes = append $volumes (dict "name" "keys" "secret" (dict "secretName" (include "runassay.keysSecret" $) "items" $items)) }}
{{- end }}
{{- if and $needs.database $.Values.postgres.external.caConfigMap }}
{{- $mounts = append $mounts (dict "name" "database" "mountPath" "/etc/runassay/database") }}
{{- $volumes = append $volumes (dict "name" "database" "configMap" (dict "name" $.Values.postgres.external.caConfigMap)) }}
{{- end }}
{{- range $tenant, $settings := eq $service "orchestrator" | ternary $.Values.tenants dict }}
{{- range $purpose := list "model" "source" }}
{{- with get $settings (printf "%sSecret" $purpose) }}
{{- $volume := printf "%s-%s" $purpose (sha256sum $tenant | trunc 12) }}
{{- $mounts = append $mounts (dict "name" $volume "mountPath" (printf "/etc/runassay/credentials/%s/%s" $tenant $purpose)) }}
{{- /* Optional, so that one tenant's missing Secret does not stop everyone's orchestrator. */}}
{{- $volumes = append $volumes (dict "name" $volume "secret" (dict "secretName" . "optional" true)) }}
{{- end }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "runassay.metadata" $own | nindent 2 }}
  annotations: {{ toJson $values.serviceAccountAnnotations }}
automountServiceAccountToken: {{ $needs.apiServer | default false }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  {{- if not $scaled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "runassay.selector" $own | nindent 6 }}
  template:
    metadata:
      labels: {{- include "runassay.labels" $own | nindent 8 }}
      annotations: {{ merge (dict "runassay.dev/keys" (toJson $versions | sha256sum | trunc 16) "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes" "tmp") $values.podAnnotations | toJson }}
    spec:
      {{- include "runassay.pod" (list $ 1000) | nindent 6 }}
      {{- include "runassay.placement" $values | nindent 6 }}
      serviceAccountName: {{ $name }}-{{ $service }}
      terminationGracePeriodSeconds: {{ add 40 $values.drainSeconds }}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - maxSkew: 1
          topologyKey: {{ . }}
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "runassay.selector" $own | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $service }}
          {{- include "runassay.container" (list $ $values) | nindent 10 }}
          command: [runassay, service, {{ $service }}]
          env: {{- include "runassay.envList" $env | indent 12 }}
          envFrom: {{ toJson $values.envFrom }}
          ports:
            - {name: health, containerPort: 8081}
            {{- if $needs.rpc }}
            - {name: mesh, containerPort: 9000}
            - {name: engines, containerPort: 9001}
            {{- else if eq $service "edge" }}
            - {name: http, containerPort: 8080}
            {{- end }}
          startupProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 10
            failureThreshold: 6
          {{- if ne $service "operator" }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ $values.drainSeconds }}}
          {{- end }}
          volumeMounts: {{ concat $mounts $values.volumeMounts | toJson }}
      volumes: {{ concat $volumes $values.volumes | toJson }}
---
# Not headless: sealed pods have no DNS, and a resolver's cache would keep a gone pod's address for half a minute.
apiVersion: v1
kind: Service
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  selector: {{- include "runassay.selector" $own | nindent 4 }}
  ports:
    - {name: metrics, port: 8081}
    {{- if $needs.rpc }}
    - {name: mesh, port: 9000}
    - {name: engines, port: 9001}
    {{- end }}
    {{- if eq $service "orchestrator" }}
    - {name: probe, port: 9002}
    {{- else if eq $service "edge" }}
    - {name: http, port: 80, targetPort: http}
    # For pods whose egress is limited: the VPC CNI of EKS follows a policy only where a Service keeps the port.
    - {name: direct, port: 8080}
    {{- end }}
{{- if or $scaled (gt (int $values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "runassay.selector" $own | nindent 6 }}
{{- end }}
{{- if $scaled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "runassay.metadata" $own | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-{{ $service }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}
{{- end }}
{{- end }}
