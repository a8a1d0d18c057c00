{{/* Rules of NetworkPolicies, each as items of a list. */}}

{{/* (root, component) as a peer. */}}
{{- define "runassay.peer" -}}
{{ dict "podSelector" (dict "matchLabels" (include "runassay.selector" . | fromYaml)) | toJson }}
{{- end }}

{{- define "runassay.egress.dns" }}
- to: {{ toJson .Values.networkPolicy.dns }}
  ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
{{- end }}

{{- define "runassay.egress.apiServer" }}
{{- with .Values.networkPolicy.apiServer }}
- ports: [{{ range .ports }}{port: {{ . }}}, {{ end }}]
  {{- with .cidrs }}
  to: [{{ range . }}{ipBlock: {cidr: {{ quote . }}}}, {{ end }}]
  {{- end }}
{{- end }}
{{- end }}

{{/* No IPv6: there a cluster's own pods and nodes have public addresses. */}}
{{- define "runassay.egress.internet" }}
- to:
    - ipBlock:
        cidr: 0.0.0.0/0
        # Private, shared, link-local and reserved addresses, which clusters use for pods too, and Azure's platform address.
        except: [10.0.0.0/8, 100.64.0.0/10, 127.0.0.0/8, 168.63.129.16/32, 169.254.0.0/16, 172.16.0.0/12, 192.0.0.0/24, 192.168.0.0/16, 198.18.0.0/15, 224.0.0.0/3]
{{- range .Values.networkPolicy.privateEgress }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "runassay.egress.database" }}
{{- with .Values.postgres.external.url }}
- ports: [{port: {{ include "runassay.port" (list . 5432) }}}]
{{- else }}
- to: [{{ include "runassay.peer" (list . "postgres") }}]
  ports: [{port: 5432}]
{{- end }}
{{- end }}
