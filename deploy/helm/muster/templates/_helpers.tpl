{{/* Short enough for a StatefulSet's revision label, and starting with a letter as a Service's name must. */}}
{{- define "muster.name" -}}
{{- hasPrefix "muster" .Release.Name | ternary .Release.Name (print "muster-" .Release.Name) | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "muster.labels" -}}
{{ include "muster.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end -}}

{{- define "muster.secret" -}}
{{- .Values.auth.existingSecret | default (include "muster.name" .) -}}
{{- end -}}

{{/* Not empty if the pods form a JetStream cluster. */}}
{{- define "muster.clustered" -}}
{{- if not .Values.nats.url -}}
{{- if eq (int .Values.replicas) 2 -}}
{{- fail "replicas: a cluster of 2 stops when either node does; use 1, or 3 or more" -}}
{{- end -}}
{{- if gt (int .Values.replicas) 1 -}}true{{- end -}}
{{- end -}}
{{- end -}}

{{- define "muster.natsConfig" -}}
server_name: $NODE_NAME
{{- if include "muster.clustered" . }}
cluster {
  name: {{ include "muster.name" . | quote }}
  listen: 0.0.0.0:6222
  # Clients come through the Service.
  no_advertise: true
  authorization {user: route, password: $ROUTE_PASSWORD}
  routes: $ROUTES
}
{{- end }}
{{ .Values.nats.config }}
{{- end -}}

{{/* Kubernetes fills in the password, which thus stays out of the manifest. */}}
{{- define "muster.routes" -}}
{{- $name := include "muster.name" . -}}
{{- $routes := list -}}
{{- range until (int .Values.replicas) -}}
{{- $routes = append $routes (printf "nats://route:$(ROUTE_SECRET)@%s-%d.%s-nodes:6222" $name . $name) -}}
{{- end -}}
{{- toJson $routes -}}
{{- end -}}
