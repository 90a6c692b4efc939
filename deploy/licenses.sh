#!/bin/sh
# Writes THIRD_PARTY_LICENSES into the given folder, with the licence of everything that is built into the binary.
# Run it from the top of the checkout.
set -eu
mkdir -p "$1"

# Some dependencies are linked on one system only.
modules=$(for system in linux darwin windows; do
	GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/muster || exit
done)

sort -u <<LIST | while read -r name folder; do
Go $(go env GOROOT)
Inter web/internal/dashboard/inter
uPlot web/charts/uplot
$modules
LIST
	printf '\n======== %s\n\n' "$name"
	find "$folder/" -maxdepth 1 \( -name 'LICENSE*' -o -name 'COPYING*' -o -name 'NOTICE*' \) -exec cat {} + | grep '' ||
		{ echo "$name has no licence file in $folder" >&2 && exit 1; }
done >"$1/THIRD_PARTY_LICENSES"
