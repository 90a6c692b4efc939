# shellcheck shell=bash
# The files that the page takes its reader to have.
cp muster.yaml now.yaml
sed 's/60s: 400/60s: 800/' muster.yaml >next.yaml
jq -nc 'range(600) | {at_ms: (. * 500), queue: "duel", op: "join", players: [{id: "p\(.)", rating: (1000 + . * 7919 % 1000)}]}' >friday.jsonl
cp friday.jsonl trace.jsonl

# Ten seconds of generated traffic run the same code as an hour.
muster() {
	case $* in
	*.jsonl) "$binary" "$@" ;;
	*) "$binary" "$@" --duration 10s ;;
	esac
}
