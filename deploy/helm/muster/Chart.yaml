apiVersion: v2
name: muster
description: Matchmaking for games, on an embedded NATS cluster or your own
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.25.0-0"
