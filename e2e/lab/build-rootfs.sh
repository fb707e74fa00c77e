#!/usr/bin/env bash
# build-rootfs.sh SUITE FOLDER
# FOLDER/root is the disk that lab hosts start from: a small Debian, set up like its cloud image.
# FOLDER/archive holds the packages that the installer and the tests add to it.
set -euo pipefail
suite=$1 root=$2/root archive=$2/archive
here=$(dirname "$0")

wanted='conntrack curl firewalld haproxy ipset iptables keepalived nftables tinyproxy ufw'
mkdir -p "$archive/partial"
# shellcheck disable=SC2016 # mmdebstrap sets the variable for its hooks
"$here/stock-debian.sh" "$suite" "$root" --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG'" apt-get install -qq \
  --download-only --reinstall -o APT::Sandbox::User=root -o Dir::Cache::archives='$archive' $wanted"
rm -r "$archive"/{partial,lock}
# BusyBox's web server takes the % of a version's epoch for an escape.
(cd "$archive" && for file in *%*; do mv "$file" "${file//%/_}"; done && dpkg-scanpackages . >Packages 2>/dev/null)

# The machine around a lab host may not let it lower oom_score_adj.
install "$here/runc.sh" "$root/usr/local/sbin/runc"
chroot "$root" useradd --create-home --uid 1000 --shell /bin/bash --password '*' admin
echo 'admin ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/admin"

# systemctl warns of a missing /proc, which it does not need for this.
export SYSTEMD_LOG_LEVEL=err
# Timers that would look for a network.
chroot "$root" systemctl --quiet disable apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer
# These want hardware, or parts of the kernel that belong to the machine.
chroot "$root" systemctl --quiet mask console-getty.service getty-static.service getty@.service \
  systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-pstore.service dev-hugepages.mount \
  sys-kernel-{config,debug,tracing}.mount sys-fs-fuse-connections.mount

# A container that ignores SIGTERM would hold up a reboot for 90 s.
mkdir -p "$root/etc/systemd/system.conf.d"
printf '[Manager]\nDefaultTimeoutStopSec=5s\n' >"$root/etc/systemd/system.conf.d/lab.conf"

: >"$root/etc/resolv.conf"
