{{- $name := include "muster.name" . }}
{{- $embedded := not .Values.nats.url }}
{{- $clustered := include "muster.clustered" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ $name }}-nodes
  # The first pod cannot become ready alone.
  podManagementPolicy: Parallel
  # Gives clients time to reconnect before the next pod stops. Kubernetes may ignore it under Parallel, so the probe waits for replicas.
  minReadySeconds: 30
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "muster.selector" . | nindent 8 }}
      annotations:
        checksum/nats-config: {{ include "muster.natsConfig" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      # They would add variables that start with MUSTER_ and NATS_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      imagePullSecrets: {{- toYaml .Values.imagePullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      affinity:
        {{- with .Values.affinity }}{{ toYaml . | nindent 8 }}{{ else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "muster.selector" $ | nindent 20 }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: muster
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env:
            - {name: MUSTER_CONFIG, value: /etc/muster/muster.yaml}
            - {name: MUSTER_SHARD, value: {{ .Values.shard | quote }}}
            - {name: MUSTER_LOG_FORMAT, value: json}
            - name: MUSTER_TOKEN
              valueFrom: {secretKeyRef: {name: {{ include "muster.secret" . }}, key: token}}
            {{- if $embedded }}
            - {name: MUSTER_NATS_CONFIG, value: /etc/nats/nats.conf}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- else }}
            - {name: MUSTER_SERVER, value: {{ .Values.nats.url | quote }}}
            {{- end }}
            {{- if $clustered }}
            - name: ROUTE_SECRET
              valueFrom: {secretKeyRef: {name: {{ include "muster.secret" . }}, key: route-password}}
            # NATS parses these two as config text, so they carry their own quotes.
            - {name: ROUTE_PASSWORD, value: '"$(ROUTE_SECRET)"'}
            - {name: ROUTES, value: {{ include "muster.routes" . | quote }}}
            {{- end }}
            {{- if .Values.players.enabled }}
            - {name: MUSTER_PLAYER_HTTP, value: "0.0.0.0:8080"}
            {{- if .Values.players.keys }}
            - {name: MUSTER_PLAYER_KEYS, value: /etc/muster/player-keys.json}
            {{- else }}
            - name: MUSTER_PLAYER_SECRET
              valueFrom: {secretKeyRef: {name: {{ include "muster.secret" . }}, key: player-secret}}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: 8000}
            {{- if .Values.players.enabled }}
            - {name: players, containerPort: 8080}
            {{- end }}
            {{- if $embedded }}
            - {name: nats, containerPort: 4222}
            {{- end }}
            {{- if $clustered }}
            - {name: routes, containerPort: 6222}
            {{- end }}
          # /healthz answers during recovery too, so no startup probe is needed.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          # Passes once the pod's replicas have caught up, which paces an upgrade. /readyz would not do: equal volumes
          # fill together, and the Service would be left with no pod. The threshold outlasts a NATS election.
          readinessProbe:
            httpGet: {path: /servingz, port: http}
            periodSeconds: 3
            timeoutSeconds: 2
            failureThreshold: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # With a subPath, Kubernetes would never update the files.
            - {name: config, mountPath: /etc/muster, readOnly: true}
            {{- if $embedded }}
            - {name: nats-config, mountPath: /etc/nats, readOnly: true}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- if $embedded }}
        - {name: nats-config, configMap: {name: {{ $name }}-nats}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
  {{- if $embedded }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources: {requests: {storage: {{ .Values.storage.size }}}}
  {{- end }}
