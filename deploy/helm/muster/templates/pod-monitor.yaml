{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "muster.name" . }}
  labels: {{- merge (include "muster.labels" . | fromYaml) .Values.podMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      authorization:
        credentials: {name: {{ include "muster.secret" . }}, key: token}
      # The alerts and the dashboard rely on these two labels.
      relabelings:
        - {targetLabel: job, replacement: muster}
        - {targetLabel: shard, replacement: {{ .Values.shard | quote }}}
{{- end }}
