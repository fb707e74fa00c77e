#!/usr/bin/env bash
# build-images.sh CACHE coredns-VERSION FOLDER
# The pause, CoreDNS and BusyBox images.
set -euo pipefail
cache=$1 coredns=$2 out=$3
# shellcheck source=images.sh
. "$(dirname "$0")/images.sh"

mkdir -p "$work/pause"
gcc -static -Os -s -x c -o "$work/pause/pause" - <<'C'
#include <signal.h>
int main(void) {
  sigset_t stop;
  int received;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  sigprocmask(SIG_BLOCK, &stop, 0);
  return sigwait(&stop, &received);
}
C
image pause /pause registry.k8s.io/pause:{3.10.2,3.10}

install -D "$cache/debian-13/root/usr/bin/busybox" "$work/busybox/bin/busybox"
mkdir -m 1777 "$work/busybox/tmp"
for applet in $("$work/busybox/bin/busybox" --list | grep -vx busybox); do ln -s busybox "$work/busybox/bin/$applet"; done
image busybox /bin/sh docker.io/library/busybox:{lab,1.37.0}

install -D "$cache/$coredns/bin/coredns" "$work/coredns/coredns"
image coredns /coredns "docker.io/coredns/coredns:${coredns#*-}"
