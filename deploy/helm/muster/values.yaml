image:
  # No image is published: build deploy/Dockerfile and push it to your registry.
  repository: muster
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# 1, or 3 or more for a JetStream cluster. Choose before installing: a lone node's store cannot join a cluster.
# With nats.url, any number: one leads and the others stand by.
replicas: 3

# The queues, as text: --set-file config=muster.yaml. A change applies without a restart.
config: |
  queues:
    duel:
      teams: [1, 1]
      rating_gap: {0s: 50, 60s: 650}
# The config's Lua files, by name: --set-file 'scripts.moba\.lua=moba.lua'
scripts: {}

shard: main

auth:
  # A Secret with the keys `token`, for a cluster `route-password` (letters and digits only), and for players `player-secret`.
  # Without one, the chart makes them up and keeps them across upgrades. Name one if you deploy
  # through `helm template`, as Argo CD does, or each render makes new values.
  existingSecret: ""

nats:
  # Use this NATS system and embed none. Give its login in extraEnv, such as NATS_CREDS or NATS_TOKEN.
  url: ""
  # More of the embedded server's config: TLS, accounts, WebSocket. A change restarts the pods one at a time.
  # It is stored in a ConfigMap, so write secrets as $VARIABLES from extraEnv.
  config: ""

storage:
  size: 10Gi
  # Empty means the cluster's default class.
  className: ""

service:
  type: ClusterIP
  annotations: {}

# The listener for game clients, on port 8080 of a Service whose name ends in -players. Put your TLS ingress in front of it.
players:
  enabled: false
  # A JWKS, as text: --set-file players.keys=keys.json. A change applies without a restart.
  # Empty means HS256, with the Secret's `player-secret`.
  keys: ""
  service:
    type: ClusterIP
    annotations: {}

# Needs the Prometheus Operator.
podMonitor:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 500m, memory: 512Mi}

# Every flag of muster serve has a MUSTER_* variable. A webhook's secret_env goes here too.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
# Empty means that the pods prefer different machines.
affinity: {}
