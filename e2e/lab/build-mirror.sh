#!/usr/bin/env bash
# build-mirror.sh CACHE PROJECT-VERSION FOLDER
# Lays one project's programs out as it publishes them, with its own form of checksum.
set -euo pipefail
from=$1/$2/bin project=${2%-*} version=${2##*-} out=$3

enter() { mkdir -p "$out/$1" && cd "$out/$1"; }
release() { enter "github.com/$1/releases/download/v$version"; }
# pack ARCHIVE FOLDER_INSIDE PROGRAM...
pack() { tar -I 'gzip -1' -cf "$1" -C "$from" --transform "s,^,$2," "${@:3}"; }
bare_checksum() { sha256sum <"$1" | head -c 64 >"$1.sha256"; }

case $project in
  kubernetes)
    enter "dl.k8s.io/release/v$version/bin/linux/amd64"
    ln -t . "$from"/{kube-{apiserver,controller-manager,scheduler,proxy},kubelet,kubectl}
    for file in *; do bare_checksum "$file"; done
    ;;
  etcd)
    release etcd-io/etcd
    pack "etcd-v$version-linux-amd64.tar.gz" "etcd-v$version-linux-amd64/" etcd etcdctl etcdutl
    : >"etcd-v$version-darwin-amd64.zip"
    sha256sum etcd-* >SHA256SUMS
    ;;
  containerd)
    release containerd/containerd
    file=containerd-static-$version-linux-amd64.tar.gz
    pack "$file" bin/ containerd containerd-shim-runc-v2 ctr
    sha256sum "$file" >"$file.sha256sum"
    ;;
  runc)
    release opencontainers/runc
    ln "$from/runc" runc.amd64
    : >runc.arm64
    { printf -- '-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n' && sha256sum runc.arm64 runc.amd64; } >runc.sha256sum
    ;;
  cni-plugins)
    release containernetworking/plugins
    file=cni-plugins-linux-amd64-v$version.tgz
    pack "$file" '' .
    sha256sum "$file" >"$file.sha256"
    ;;
  crictl)
    release kubernetes-sigs/cri-tools
    pack "crictl-v$version-linux-amd64.tar.gz" '' crictl
    bare_checksum "crictl-v$version-linux-amd64.tar.gz"
    ;;
  coredns)
    release coredns/coredns
    file=coredns_${version}_linux_amd64.tgz
    pack "$file" '' coredns
    sha256sum "$file" >"$file.sha256"
    ;;
  helm)
    enter get.helm.sh
    file=helm-v$version-linux-amd64.tar.gz
    pack "$file" linux-amd64/ helm
    sha256sum "$file" >"$file.sha256sum"
    ;;
  *) exit 2 ;;
esac
