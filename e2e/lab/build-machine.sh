#!/usr/bin/env bash
# build-machine.sh SUITE FOLDER
# The disk, kernel and initrd of an emulated machine, which has what a lab host cannot: udev, AppArmor, cgroup v2,
# systemd-resolved, and cloud-init to give it its address and its user.
set -euo pipefail
suite=$1 out=$2 root=$2/root

mkdir -p "$out"
"$(dirname "$0")/stock-debian.sh" "$suite" "$root" \
  --include='linux-image-cloud-amd64 initramfs-tools udev kmod e2fsprogs apparmor systemd-resolved cloud-init netplan.io'
ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
echo '/dev/vda / ext4 defaults 0 1' >"$root/etc/fstab"
# Left to itself, cloud-init would look for a cloud's metadata service, and write Debian's mirrors into apt's sources.
printf '%s\n' 'datasource_list: [NoCloud]' 'apt: {preserve_sources_list: true}' >"$root/etc/cloud/cloud.cfg.d/90-lab.cfg"
cp "$root"/boot/vmlinuz-* "$out/kernel"
cp "$root"/boot/initrd.img-* "$out/initrd"
mke2fs -q -t ext4 -d "$root" "$out/disk" 8G
rm -rf --one-file-system "$root"
