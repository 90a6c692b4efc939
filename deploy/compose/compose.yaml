# One node. See docs/deploy.md.
name: muster
services:
  muster:
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    command: [serve, --config, /etc/muster/muster.yaml]
    environment:
      MUSTER_TOKEN: ${MUSTER_TOKEN:?set it to a long random text}
      # MUSTER_PLAYERS=on starts the players' listener, which needs the secret or the keys.
      MUSTER_PLAYER_HTTP: ${MUSTER_PLAYERS:+0.0.0.0:8080}
      MUSTER_PLAYER_SECRET: ${MUSTER_PLAYER_SECRET:-}
      MUSTER_PLAYER_KEYS: ${MUSTER_PLAYER_KEYS:-}
      MUSTER_PLAYER_AUDIENCE: ${MUSTER_PLAYER_AUDIENCE:-}
      HOOK_SECRET: ${HOOK_SECRET:-}
    ports:
      - ${MUSTER_PUBLISH_ON:-127.0.0.1}:4222:4222
      - ${MUSTER_PUBLISH_ON:-127.0.0.1}:8000:8000
      # While it is off, this takes a free port of the host's choosing.
      - ${MUSTER_PLAYERS_PUBLISH_ON:-127.0.0.1}:${MUSTER_PLAYERS:+8080}:8080
    volumes:
      # The folder is mounted, since a mounted file goes stale when an editor replaces it.
      - ${MUSTER_CONFIG_DIR:-../examples}:/etc/muster:ro
      - data:/data
    healthcheck:
      test: [CMD, /usr/bin/muster, stats, --timeout, 3s]
      interval: 10s
      timeout: 5s
      start_period: 30s
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
volumes:
  data:
