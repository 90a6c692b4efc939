#!/bin/sh
# Makes a token on the first install, and restarts a running service after an upgrade.
set -e
settings=/etc/muster/muster.env
if [ ! -e "$settings" ]; then
	token=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
	umask 077
	cat >"$settings" <<SETTINGS
# Flags of muster serve. Write 0.0.0.0 to take calls from other machines.
MUSTER_TOKEN=$token
MUSTER_LISTEN=127.0.0.1:4222
MUSTER_HTTP=127.0.0.1:8000
SETTINGS
	echo "Muster's token is in $settings. Start it with: systemctl enable --now muster"
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart muster.service
fi
