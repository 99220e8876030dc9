#!/usr/bin/env bash
# Remove edgeseg's services and code. Findings, settings, keys and the user who owns them stay.
#
#   sudo /opt/edgeseg/current/deploy/uninstall.sh [--root FOLDER]
set -euo pipefail
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"

root=""
if (($# == 2)) && [[ $1 == --root ]]; then
    root=$(realpath "$2")
elif (($#)); then
    usage && exit 2
fi
((EUID == 0)) || refuse "run this with sudo"

for unit in edgeseg.service edgeseg-ground.service; do
    if [[ -e $root/etc/systemd/system/$unit ]]; then
        ! is_running_system || systemctl stop "$unit"
        systemctl --quiet --root="${root:-/}" disable "$unit"
        rm "$root/etc/systemd/system/$unit"
    fi
done
rm -rf "$root"/{opt/edgeseg,var/cache/edgeseg,usr/local/bin/edgeseg,usr/local/bin/edgeseg-doctor} \
    "$root"/etc/{udev/rules.d/70-edgeseg.rules,sysusers.d/edgeseg.conf}
if is_running_system; then
    systemctl daemon-reload
    udevadm control --reload
fi
echo "edgeseg is removed. Findings stay in $root/var/lib/edgeseg, settings and keys in $root/etc/edgeseg."
