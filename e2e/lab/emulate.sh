#!/usr/bin/env bash
# emulate.sh HOST_FOLDER PORT
# Run on the switch, this becomes an emulated machine. Emulation is all in software, so that it works anywhere.
set -euo pipefail
host=$1 port=$2
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kubeloom
usr=$cache/qemu/usr
libraries=$usr/lib/x86_64-linux-gnu

read -r mac _ <"$host/addresses"
[[ -e $host/disk ]] || cp --sparse=always "$cache/machine/disk" "$host/disk"
ip tuntap add "$port" mode tap
ip link set "$port" master br0 up
echo $$ >"$host/pid"

# QEMU is unpacked from a newer Debian than this machine may be, so it runs on its own libraries.
QEMU_MODULE_DIR=$libraries/qemu exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
  "$usr/bin/qemu-system-x86_64" -L "$usr/share/qemu" -L "$usr/share/seabios" \
  -nodefaults -display none -serial stdio -machine q35 -accel tcg,thread=multi -cpu Nehalem -smp 2 -m 2048 \
  -kernel "$cache/machine/kernel" -initrd "$cache/machine/initrd" -append 'root=/dev/vda console=ttyS0 mitigations=off quiet' \
  -drive "file=$host/disk,format=raw,if=virtio,cache=unsafe" \
  -drive "driver=vvfat,dir=$host/seed,label=CIDATA,if=virtio,read-only=on" \
  -netdev "tap,id=lan,ifname=$port,script=no,downscript=no" -device "virtio-net-pci,netdev=lan,mac=$mac,romfile=" \
  -device virtio-rng-pci
