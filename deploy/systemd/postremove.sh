#!/bin/sh
# A purge deletes the token. The store in /var/lib/muster is never deleted.
set -e
if [ "$1" = purge ]; then
	rm -f /etc/muster/muster.env
fi
