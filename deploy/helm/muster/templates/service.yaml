apiVersion: v1
kind: Service
metadata:
  name: {{ include "muster.name" . }}
  labels: {{- include "muster.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8000, targetPort: http}
    {{- if not .Values.nats.url }}
    - {name: nats, port: 4222, targetPort: nats, appProtocol: tcp}
    {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "muster.name" . }}-nodes
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # No pod is ready until a majority have found each other.
  publishNotReadyAddresses: true
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8000, targetPort: http}
    {{- if include "muster.clustered" . }}
    - {name: routes, port: 6222, targetPort: routes, appProtocol: tcp}
    {{- end }}
{{- if .Values.players.enabled }}
---
# A Service of its own, so that opening it to the internet opens no other port.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "muster.name" . }}-players
  labels: {{- include "muster.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.players.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.players.service.type }}
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: players}
{{- end }}
