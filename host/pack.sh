#!/bin/sh
# sh pack.sh NODE [--secrets DIR] [--about OTHER] >PART.tar.gz
#
# Writes one host's part of the bundle: its own files and keys, and the manifests and charts only if it applies them.
# DIR holds the keys where secrets/ does not. OTHER is a node that a command on this host is about.
set -eu

fail() {
  echo "error: $*" >&2
  exit 2
}

[ $# -gt 0 ] || fail "usage: sh pack.sh NODE [--secrets DIR] [--about OTHER] >PART.tar.gz"
bundle=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
node=$1 keys=$bundle/secrets other=$1
shift
while [ $# -gt 0 ]; do
  [ $# -gt 1 ] || fail "$1 needs a value."
  case $1 in
    --about) other=$2 ;;
    --secrets)
      [ -d "$2/nodes/$node" ] || fail "$2 has no keys for $node. Render the bundle with --secrets $2."
      keys=$(CDPATH='' cd -- "$2" && pwd)
      ;;
    *) fail "there is no option $1." ;;
  esac
  shift 2
done
[ -f "$bundle/install.sh" ] || fail "a render of this bundle was interrupted. Finish it: kubeloom check $bundle"
[ -f "$bundle/nodes/$node/install.tsv" ] || fail "this bundle has no node $node."
[ ! -t 1 ] || fail "the part holds keys, and is not for a terminal. README.md has the command that ships it."

# Links give each piece its name in the part, wherever it lies.
links=$(mktemp -d)
trap 'rm -rf "$links"' EXIT
mkdir "$links/nodes" "$links/secrets" "$links/secrets/nodes"
ln -s "$bundle/install.sh" "$bundle/common" "$links"
ln -s "$bundle/nodes/$node" "$links/nodes"
set -- install.sh common "nodes/$node"
# The rest of the lock is the whole description, and other hosts' keys.
if [ -f "$bundle/cluster.lock" ]; then
  awk -v node="$node:" '/^rendered:/ { exit } { name = $1; gsub(/"/, "", name) } !in_keys || name == node; /^keys:/ { in_keys = 1 }' \
    "$bundle/cluster.lock" >"$links/cluster.lock"
  set -- "$@" cluster.lock
fi
if cut -f5 "$bundle/nodes/$node/install.tsv" | grep -q '^manifests/'; then
  ln -s "$bundle/manifests" "$links"
  set -- "$@" manifests
fi
if [ -d "$bundle/charts" ] && cut -f2 "$bundle/nodes/$node/install.tsv" | grep -qx kube-charts.service; then
  ln -s "$bundle/charts" "$links"
  set -- "$@" charts
fi
if [ -d "$keys/nodes/$node" ]; then
  ln -s "$keys/nodes/$node" "$links/secrets/nodes"
  set -- "$@" "secrets/nodes/$node"
fi
# That node's list says what Kubernetes calls it.
if [ "$other" != "$node" ] && [ -d "$bundle/nodes/$other" ]; then
  ln -s "$bundle/nodes/$other" "$links/nodes"
  set -- "$@" "nodes/$other/install.tsv"
fi
COPYFILE_DISABLE=1 tar -czhf - -C "$links" "$@"
