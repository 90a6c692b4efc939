#!/bin/sh
# Stops the service on a removal, which dpkg calls "remove" and rpm "0", but not on an upgrade.
set -e
if { [ "$1" = remove ] || [ "$1" = 0 ]; } && [ -d /run/systemd/system ]; then
	systemctl disable --now muster.service
fi
