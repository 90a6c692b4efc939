# Try it with: goreleaser release --snapshot --clean
version: 2
project_name: muster

before:
  hooks: [sh deploy/licenses.sh .tools]

builds:
  - main: ./cmd/muster
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - "*.md"
      - LICENSE
      - docs/*.*
      - deploy/examples/*
      - {src: .tools/THIRD_PARTY_LICENSES, strip_parent: true}

nfpms:
  - formats: [deb, rpm]
    maintainer: The Muster authors
    description: Matchmaking for games, driven by NATS
    license: MIT
    section: net
    contents:
      - {src: deploy/systemd/muster.service, dst: /usr/lib/systemd/system/muster.service}
      - {src: deploy/examples/muster.yaml, dst: /etc/muster/muster.yaml, type: config|noreplace}
      - {src: deploy/examples/moba.lua, dst: /etc/muster/moba.lua, type: config|noreplace}
      - {src: LICENSE, dst: /usr/share/doc/muster/copyright}
      - {src: NOTICE.md, dst: /usr/share/doc/muster/NOTICE.md}
      - {src: .tools/THIRD_PARTY_LICENSES, dst: /usr/share/doc/muster/THIRD_PARTY_LICENSES}
    scripts:
      postinstall: deploy/systemd/postinstall.sh
      preremove: deploy/systemd/preremove.sh
      postremove: deploy/systemd/postremove.sh

changelog:
  disable: true
release:
  draft: true
  github: {owner: muster, name: muster}
