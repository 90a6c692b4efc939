{{- $files := merge (dict "muster.yaml" .Values.config) .Values.scripts }}
{{- with .Values.players.keys }}{{ $_ := set $files "player-keys.json" . }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "muster.name" . }}
  labels: {{- include "muster.labels" . | nindent 4 }}
data: {{- $files | toYaml | nindent 2 }}
{{- if not .Values.nats.url }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "muster.name" . }}-nats
  labels: {{- include "muster.labels" . | nindent 4 }}
data:
  nats.conf: {{ include "muster.natsConfig" . | toYaml | indent 2 | trim }}
{{- end }}
