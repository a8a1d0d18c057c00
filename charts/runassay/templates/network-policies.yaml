{{- if .Values.networkPolicy.enabled }}
{{- $topology := include "runassay.topology" . | fromYaml }}
{{- $engines := include "runassay.peer" (list . "engine") }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "runassay.metadata" (list . "network" "deny") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "runassay.release" . | nindent 6 }}
  policyTypes: [Ingress, Egress]

{{- range $service, $needs := $topology }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "runassay.metadata" (list $ $service) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "runassay.selector" (list $ $service) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8081}]
      {{- with $.Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- if eq $service "edge" }}
    - ports: [{port: 8080}]
      {{- with $.Values.networkPolicy.edgeFrom }}
      from: {{ include "runassay.peer" (list $ "test") | fromJson | append . | toJson }}
      {{- end }}
    {{- end }}
    {{- range $caller, $its := $topology }}
    {{- if has $service ($its.calls | default list) }}
    - from: [{{ include "runassay.peer" (list $ $caller) }}]
      ports: [{port: 9000}]
    {{- end }}
    {{- end }}
    {{- if $needs.rpc }}
    - from: [{{ $engines }}]
      ports: [{port: 9001}]
    {{- end }}
    {{- if eq $service "orchestrator" }}
    # Open to all, so that a pod which cannot reach it knows that its own policy is in force.
    - ports: [{port: 9002}]
    {{- end }}
  egress:
    {{- include "runassay.egress.dns" $ | indent 4 }}
    {{- range $needs.calls }}
    - to: [{{ include "runassay.peer" (list $ .) }}]
      ports: [{port: 9000}]
    {{- end }}
    {{- range $need := list "database" "apiServer" "internet" }}
    {{- if get $needs $need }}{{ include (printf "runassay.egress.%s" $need) $ | indent 4 }}{{ end }}
    {{- end }}
    {{- with $.Values.telemetry.otlpEndpoint }}
    - ports: [{port: {{ include "runassay.port" (list . 4318) }}}]
    {{- end }}
    {{- if eq $service "orchestrator" }}
    {{- range $.Values.nats.external.url | splitList "," | compact }}
    - ports: [{port: {{ include "runassay.port" (list . 4222) }}}]
    {{- else }}
    - to: [{{ include "runassay.peer" (list $ "nats") }}]
      ports: [{port: 4222}]
    {{- end }}
    {{- end }}
    {{- if and (eq $service "evidence") $.Values.artifacts.s3.bucket }}
    - ports: [{port: {{ include "runassay.port" (list $.Values.artifacts.s3.endpoint 443) }}}]
    {{- if not $.Values.artifacts.s3.credentialsSecret }}
    # The agent of EKS Pod Identity.
    - to: [{ipBlock: {cidr: 169.254.170.23/32}}]
      ports: [{port: 80}]
    {{- end }}
    {{- end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "runassay.metadata" (list . "engine") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "runassay.selector" (list . "engine") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- range $service, $needs := $topology }}
    {{- if $needs.rpc }}
    - to: [{{ include "runassay.peer" (list $ $service) }}]
      ports: [{port: 9001}]
    {{- end }}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "runassay.metadata" (list . "engine" "engine-public") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "runassay.selector" (list . "engine") | nindent 6 }}
      runassay.dev/network: public
  policyTypes: [Egress]
  egress:
    {{- include "runassay.egress.dns" . | indent 4 }}
    {{- include "runassay.egress.internet" . | indent 4 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "runassay.metadata" (list . "postgres") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "runassay.selector" (list . "postgres") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 5432}]
      from:
        - {{ include "runassay.peer" (list . "test") }}
        {{- range $service, $needs := $topology }}
        {{- if $needs.database }}
        - {{ include "runassay.peer" (list $ $service) }}
        {{- end }}
        {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "runassay.metadata" (list . "nats") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "runassay.selector" (list . "nats") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 4222}]
      from: [{{ include "runassay.peer" (list . "orchestrator") }}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "runassay.metadata" (list . "test") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "runassay.selector" (list . "test") | nindent 6 }}
  policyTypes: [Egress]
  egress:
    {{- include "runassay.egress.dns" . | indent 4 }}
    {{- include "runassay.egress.database" . | indent 4 }}
    - to: [{{ include "runassay.peer" (list . "edge") }}]
      ports: [{port: 8080}]
---
{{ include "runassay.jobPolicy" (list . "upkeep" dict) }}
{{- end }}
