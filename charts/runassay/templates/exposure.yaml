{{- $host := include "runassay.publicHost" . }}
{{- $edge := printf "%s-edge" (include "runassay.name" .) }}
{{- $loopback := has $host (list "localhost" "127.0.0.1") }}
{{- if .Values.gateway.parentRefs }}
{{- if $loopback }}{{ fail "gateway.parentRefs needs a publicUrl, such as https://runassay.example.com" }}{{ end }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "runassay.metadata" (list . "edge") | nindent 2 }}
spec:
  parentRefs: {{ toJson .Values.gateway.parentRefs }}
  hostnames: [{{ quote $host }}]
  rules:
    # Streams and waits last minutes; Envoy's default is 15 seconds.
    - timeouts: {request: 0s}
      backendRefs: [{name: {{ $edge }}, port: 80}]
{{- else if and .Values.ingress.enabled (not $loopback) }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "runassay.metadata" (list . "edge") | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if hasPrefix "https:" .Values.publicUrl }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .Values.ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $edge }}, port: {name: http}}
{{- end }}
