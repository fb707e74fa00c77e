#!/usr/bin/env bash
# build.sh PROJECT-VERSION FOLDER
# Builds the tools that PROJECT-VERSION/go.mod declares into FOLDER/bin, each told its version as upstream does it.
set -euo pipefail
project=${1%-*} version=${1##*-} out=$2/bin
cd "$(dirname "$0")/$1"

declared=$(go list -f '{{.Module.Version}}' tool | sort -u)
if [[ $declared != "v$version" ]]; then
  echo "$1/go.mod declares $declared" >&2
  exit 1
fi

export CGO_ENABLED=0
tags='' stamps=()
case $project in
  kubernetes)
    IFS=. read -r major minor _ <<<"$version"
    stamps=(k8s.io/{component-base,client-go/pkg}/version.{gitVersion=v"$version",gitMajor="$major",gitMinor="$minor"})
    ;;
  containerd) tags=no_btrfs stamps=(github.com/containerd/containerd/v2/version.Version=v"$version") ;;
  runc) tags=seccomp CGO_ENABLED=1 ;;
  cni-plugins) stamps=(github.com/containernetworking/plugins/pkg/utils/buildversion.BuildVersion=v"$version") ;;
  crictl) stamps=(sigs.k8s.io/cri-tools/pkg/version.Version=v"$version") ;;
esac

# Nothing reads the debugging information, and the build is quicker without it.
go build -trimpath -buildvcs=false -tags "$tags" -gcflags=all=-dwarf=false -ldflags "-s -w ${stamps[*]/#/-X=}" -o "$out/" tool
if [[ $project == etcd ]]; then mv "$out/server" "$out/etcd"; fi
