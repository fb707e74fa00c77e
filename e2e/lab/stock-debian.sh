#!/usr/bin/env bash
# stock-debian.sh SUITE FOLDER [MMDEBSTRAP_OPTION...]
# What lab hosts and emulated machines have in common: sshd without root, sudo, no package lists, and the lab's archive
# as the only source. BusyBox is for the tests themselves.
set -euo pipefail
suite=$1 root=$2

packages='systemd systemd-sysv dbus procps iproute2 ca-certificates curl openssh-server sudo python3 busybox-static'
# In a mount namespace of its own, the bootstrap's /proc and /sys cannot outlive it.
unshare --mount "$(dirname "$0")/bootstrap.sh" --mode=root --variant=minbase --include="$packages" \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  "${@:3}" "$suite" "$root"

rm -f "$root"/etc/apt/{apt.conf.d/99mmdebstrap,sources.list.d/*}
echo "deb [trusted=yes] http://10.77.0.1/$suite ./" >"$root/etc/apt/sources.list"
echo 'PermitRootLogin no' >"$root/etc/ssh/sshd_config.d/stock.conf"
# Empty, not absent: each host draws its own id, and systemd applies no first-boot presets.
: >"$root/etc/machine-id"
