# shellcheck shell=bash disable=SC2034
# Reads what the bundle says of this node: install.tsv and cluster.lock. Both are data, and are never evaluated.
# kubeloom's shared/src/contract/ explains each kind of row.

declare -A FACT=() FILE_MODE=() FILE_OWNER=() FILE_SOURCE=() FILE_KIND=()
declare -A BINARY_VERSION=() BINARY_URL=() BINARY_CHECKSUM=() BINARY_MEMBER=()
declare -A RESTARTS=() # path of a file or binary -> the units that use it
declare -A OPTIONAL=() # binaries that the node runs without
declare -A LINKS=()    # path -> target
declare -A FIXED=() PHASE_OF=() RULES=() LOCK=()
RENDERED_KEYS=() # their digest, and then the user's files that were missing
LATE_FILES=() ADDRESSES=() ROLES=() FILES=() BINARIES=() UNITS=() HOST_ENTRIES=()
NEEDS=() EXPECTATIONS=() PROGRAMS=() PORTS=() HANDOVERS=() # whole rows, less their first column

bundled_nodes() {
  local lists=("$BUNDLE"/nodes/*/install.tsv) names more=''
  ((${#lists[@]} <= 10)) || more=' ...'
  names=("${lists[@]:0:10}")
  names=("${names[@]%/install.tsv}")
  echo "${names[*]##*/}$more"
}

require_bundled_node() {
  if [[ $NODE == */* || ! -f $BUNDLE/nodes/$NODE/install.tsv ]]; then
    usage_error "this bundle has no node $NODE. It has: $(bundled_nodes)"
  fi
}

read_bundled_node() {
  require_bundled_node
  read_node <"$BUNDLE/nodes/$NODE/install.tsv"
  read_lock
}

# Commands about a running node go by what was installed: a newer bundle may say otherwise, or no longer list the node.
read_installed_node() {
  [[ -f $STATE/install.tsv ]] || fail "nothing is installed on this host. Run: bash install.sh $NODE"
  read_node <"$STATE/install.tsv"
  [[ ${FACT[node]} == "$NODE" ]] || fail "this host is ${FACT[node]}, not $NODE."
}

read_node() {
  local kind rest row
  while IFS=$'\t' read -r kind rest || [[ -n $kind ]]; do
    IFS=$'\t' read -ra row <<<"$rest"
    case $kind in
      '' | '#'*) ;;
      fact) [[ ${row[1]:--} == - ]] || FACT[${row[0]}]=${row[1]} ;;
      address) ADDRESSES+=("$rest") ;;
      role) ROLES+=("$rest") ;;
      unit) UNITS+=("$rest") ;;
      file) add_file "${row[@]}" ;;
      binary) add_binary "${row[@]}" ;;
      optional) OPTIONAL[$rest]=true ;;
      link) LINKS[${row[0]}]=${row[1]} ;;
      fixed) FIXED[${row[0]}]=${row[1]} ;;
      follows) HANDOVERS+=("$rest") ;;
      phase) PHASE_OF[${row[0]}]=${row[1]} ;;
      rule) RULES[${row[0]}]+=${RULES[${row[0]}]:+$'\n'}${row[1]} ;;
      late) LATE_FILES+=("$rest") ;;
      expects) EXPECTATIONS+=("$rest") ;;
      needs) NEEDS+=("$rest") ;;
      program) PROGRAMS+=("$rest") ;;
      port) PORTS+=("$rest") ;;
      hosts) HOST_ENTRIES+=("${row[*]}") ;;
      *) fail "install.tsv has a row of the unknown kind '$kind'. Render the bundle again." ;;
    esac
  done
  # Whatever the list lacks would be removed from the host.
  if [[ -z ${FACT[node]:-} || -z ${FACT[binDir]:-} ]] || ! runs kubernetes.target; then
    fail "install.tsv is incomplete. Copy the bundle to this host again."
  fi
}

# add_file PATH MODE OWNER SOURCE KIND UNITS
add_file() {
  (($# == 6)) || fail "install.tsv is damaged at the file ${1:-}. Render the bundle again."
  FILES+=("$1")
  FILE_MODE[$1]=$2 FILE_OWNER[$1]=$3 FILE_SOURCE[$1]=$BUNDLE/$4 FILE_KIND[$1]=$5 RESTARTS[$1]=${6#-}
}

# add_binary DEST VERSION URL CHECKSUM MEMBER UNITS
add_binary() {
  (($# == 6)) || fail "install.tsv is damaged at the binary ${1:-}. Render the bundle again."
  BINARIES+=("$1")
  BINARY_VERSION[$1]=$2 BINARY_URL[$1]=$3 BINARY_CHECKSUM[$1]=$4 BINARY_MEMBER[$1]=$5 RESTARTS[$1]=${6#-}
}

# All that a host needs comes before the description.
read_lock() {
  local key value edition section='' age=0
  [[ -f $BUNDLE/cluster.lock ]] || return 0
  while IFS=' ' read -r key value; do
    if [[ $key != .* ]]; then section=$key; fi
    case $section$key in
      generation:generation:) LOCK[generation]=$value && require_generation ;;
      editions:editions:)
        require_generation
        for edition in $value; do LOCK[edition-$((LOCK[generation] - age++))]=$edition; done
        ;;
      authorities:.-) LOCK[trusts-$value]=true ;;
      supersedes:.-) LOCK[supersedes-$value]=true ;;
      "keys:.$NODE:") read -ra RENDERED_KEYS <<<"$value" ;;
    esac
  done < <(sed -e '/^rendered:/Q' -e 's/^  */./' -e 's/["\r]//g' "$BUNDLE/cluster.lock")
}

require_generation() {
  [[ ${LOCK[generation]:-} =~ ^[1-9][0-9]{0,17}$ ]] || fail "cluster.lock is damaged. Restore it from git or a backup."
}

has_role() { contains "$1" "${ROLES[@]}"; }

runs() { contains "$1" "${UNITS[@]}"; }

# A credential as this run would leave it: the bundle's if it brings one that is to be used, else the host's.
newest_copy() {
  if [[ -f ${FILE_SOURCE[$1]:-} && -z ${RENEWED[$1]:-} ]]; then echo "${FILE_SOURCE[$1]}"; else echo "$1"; fi
}
