#!/usr/bin/env bash
# build-addon-images.sh CACHE FOLDER
# The add-ons' real programs, each at the path and under the name that it has in upstream's image.
set -euo pipefail
cache=$1 out=$2
# shellcheck source=images.sh
. "$(dirname "$0")/images.sh"

# program FILE PATH IMAGE
program() {
  install -D "$cache/$1" "$work/${2##*/}$2"
  image "${2##*/}" "$2" "$3"
  rm "$out/${2##*/}.tar"
}

program kube-network-policies-0.8.0/bin/cmd /bin/netpol registry.k8s.io/networking/kube-network-policies:v0.8.0
program metrics-server-0.8.1/bin/metrics-server /metrics-server registry.k8s.io/metrics-server/metrics-server:v0.8.1
program local-path-provisioner-0.0.37/bin/local-path-provisioner /bin/local-path-provisioner docker.io/rancher/local-path-provisioner:v0.0.37
program metallb-0.16.1/bin/controller /controller quay.io/metallb/controller:v0.16.1
program metallb-0.16.1/bin/speaker /speaker quay.io/metallb/speaker:v0.16.1
# conda-forge has an earlier patch than the chart names, and it starts through the loader.
install -Dt "$work/traefik/lib64" "$cache/debian-13/root/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"
program traefik/bin/traefik /traefik docker.io/library/traefik:v3.7.11
