# Three nodes: one JetStream cluster, with a leader and two standbys. See docs/deploy.md.
name: muster-cluster

x-environment: &environment
  MUSTER_TOKEN: ${MUSTER_TOKEN:?set it to a long random text}
  MUSTER_NATS_CONFIG: /etc/nats/cluster.conf
  # NATS parses these two as config text, so they carry their own quotes.
  ROUTE_PASSWORD: '"${MUSTER_ROUTE_PASSWORD:?set it to random letters and digits}"'
  ROUTES: >-
    ["nats://route:${MUSTER_ROUTE_PASSWORD}@muster-1:6222",
    "nats://route:${MUSTER_ROUTE_PASSWORD}@muster-2:6222",
    "nats://route:${MUSTER_ROUTE_PASSWORD}@muster-3:6222"]

x-node: &node
  extends: {file: compose.yaml, service: muster}

services:
  muster-1:
    <<: *node
    environment: {<<: *environment, NODE_NAME: muster-1}
    volumes: ["data-1:/data", "./cluster.conf:/etc/nats/cluster.conf:ro"]
  muster-2:
    <<: *node
    environment: {<<: *environment, NODE_NAME: muster-2}
    volumes: ["data-2:/data", "./cluster.conf:/etc/nats/cluster.conf:ro"]
    ports: !override
      - ${MUSTER_PUBLISH_ON:-127.0.0.1}:4223:4222
      - ${MUSTER_PUBLISH_ON:-127.0.0.1}:8001:8000
      - ${MUSTER_PLAYERS_PUBLISH_ON:-127.0.0.1}:${MUSTER_PLAYERS:+8081}:8080
  muster-3:
    <<: *node
    environment: {<<: *environment, NODE_NAME: muster-3}
    volumes: ["data-3:/data", "./cluster.conf:/etc/nats/cluster.conf:ro"]
    ports: !override
      - ${MUSTER_PUBLISH_ON:-127.0.0.1}:4224:4222
      - ${MUSTER_PUBLISH_ON:-127.0.0.1}:8002:8000
      - ${MUSTER_PLAYERS_PUBLISH_ON:-127.0.0.1}:${MUSTER_PLAYERS:+8082}:8080
volumes:
  data-1:
  data-2:
  data-3:
