# shellcheck shell=bash disable=SC2154
# Stands in for a reader with several terminals. A page's commands follow it, and the first to fail ends the run.
set -eEo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2; tail -n 20 "$TMPDIR"/*.log >&2' ERR
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
default_url=$NATS_URL default_http=$MUSTER_HTTP servers=()

# A server on the default address replaces all earlier ones.
serve() {
	if [[ $* != *--http* || $* == *"--http $default_http"* ]] && ((${#servers[@]})); then
		settle
		kill "${servers[@]}"
		wait "${servers[@]}"
		servers=()
	fi
	local log="$TMPDIR/${#servers[@]}.log"
	: >"$log"
	NATS_URL=${NATS_URL#"$default_url"} "$binary" serve "$@" >>"$log" 2>&1 &
	servers+=($!)
}

# settle waits until every server is ready.
settle() {
	for i in "${!servers[@]}"; do
		until grep -q 'Muster is ready' "$TMPDIR/$i.log"; do
			kill -0 "${servers[i]}" || { cat "$TMPDIR/$i.log" && exit 1; }
			sleep 0.02
		done
	done
}

# briefly runs what a reader would end with Ctrl-C.
briefly() { timeout --foreground 1 "$@" || (($? == 124)); }

muster() {
	case $1 in
	serve) serve "${@:2}" ;;
	watch) settle && briefly "$binary" "$@" ;;
	*) settle && "$binary" "$@" ;;
	esac
}

# nats exits with 0 after a refusal, and after no reply.
nats() {
	settle
	local output
	case $1 in
	sub*) briefly nats --no-context "$@" ;;
	req*)
		output=$(command nats --no-context --timeout 30s "$@" 2>&1)
		echo "$output"
		[[ $output == *Received* && $output != *Nats-Service-Error* ]]
		;;
	*) command nats --no-context --timeout 30s "$@" ;;
	esac
}

curl() { settle && command curl --fail-with-body --silent --show-error "$@"; }

node() { settle && command node "$@"; }

# The built-in queues, for a page that starts no server of its own.
serve --data "$TMPDIR/data"
