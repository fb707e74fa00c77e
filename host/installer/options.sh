# shellcheck shell=bash disable=SC2034,SC2153
# The command line.

ACTION=install
NODE=''
TARGET='' # the node, file or folder that the action names
INIT=false WAIT=false PURGE=false ALLOW_OLDER=false FORCE=false PACKAGES=true FOR_UPDATE=false OR_UNDO=false FOR_RESTORE=false
PULLS_MAY_FAIL=false
AFTER_REMOVAL=false BINARIES_DIR='' FIREWALL='' PHASE='' ARCH=''
TIMEOUT=300
REPLACED_AUTHORITIES=()

usage() {
  cat <<'TEXT'
Usage: bash install.sh NODE [OPTION...]      as root, on that node's host

Install or update:
  --init                     the cluster is new: let etcd found it
  --binaries DIR             take programs, images and charts from DIR, and download nothing
  --no-packages              install none of the distribution's packages, and name those that are missing
  --firewall KIND            open the node's ports with nftables, firewalld or ufw
  --check                    check the host, and stop
  --dry-run                  check the host, list what would change, and stop
  --wait                     afterwards, wait until the node is healthy
  --or-undo                  wait, and if the node or an add-on fails, put back what the host ran
  --pulls-may-fail           with --or-undo: other hosts have yet to get their registry settings
  --stage                    install the packages and fetch the programs, for a later run
  --after-removal            with --dry-run or --stage: members that the bundle drops will be removed first
  --for-restore              leave etcd stopped, whatever its data
  --timeout SECONDS          how long --wait and --drain may take (300)
  --phase PHASE              apply one part only: etcd, apiserver, controllers or node
  --allow-older              accept a bundle that does not follow on the one that the host runs
  --force                    accept a version or a setting that the running cluster cannot change to
  --replace-authority NAME   replace ca, etcd-ca, front-proxy-ca, service-account or encryption

On an installed host:
  --status                   say what runs, what waits for what, and what is wrong
  --report                   with --json, say what this host and its cluster are
  --heal                     replace the certificates that have expired, and nothing else
  --undo                     finish putting back, if --or-undo was cut short
  --uninstall [--purge]      remove the node; --purge also deletes etcd's data and the cluster's keys
  --snapshot                 save etcd's data to a file
  --restore FILE             replace etcd's data with a snapshot; --force takes one that the keys cannot read
  --defragment               shrink etcd's files, one member at a time, and lift the alarm of a full quota
  --remove-member OTHER      remove another host's etcd member, and leave its node in Kubernetes

On an installed control plane:
  --drain OTHER              move the pods off a node
  --uncordon OTHER           let a node take pods again
  --for-update               with those two: a node that was cordoned before stays so
  --remove-node OTHER        drain a node, delete it, keep it out, and remove its etcd member
  --admit OTHER              let a removed node register again
  --charts                   wait until each chart has been tried, and name those that fail
  --settle WHAT              in a rotation, bring pods, tokens, secrets or trust up to the hosts' keys

On any Linux machine with a connection, without root:
  bash install.sh [NODE] --download DIR [--arch amd64|arm64]      fill a folder for --binaries

With --json, any of these prints one event a line.
Exit status: 0 done; 1 refused, failed or not healthy; 2 wrong call.
TEXT
}

parse_options() {
  local given=()
  while (($#)); do
    case $1 in
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
      -h | --help) usage && exit 0 ;;
      --init) INIT=true ;;
      --no-packages) PACKAGES=false ;;
      --wait) WAIT=true ;;
      --purge) PURGE=true ;;
      --allow-older) ALLOW_OLDER=true ;;
      --force) FORCE=true ;;
      --for-update) FOR_UPDATE=true ;;
      --for-restore) FOR_RESTORE=true ;;
      --after-removal) AFTER_REMOVAL=true ;;
      --or-undo) OR_UNDO=true WAIT=true ;;
      --pulls-may-fail) PULLS_MAY_FAIL=true ;;
      --json) [[ $JSON == true ]] || { JSON=true && begin_json; } ;;
      --check | --dry-run | --stage | --heal | --undo | --report | --status | --uninstall | --snapshot | --defragment | --charts) set_action "${1#--}" ;;
      --download | --drain | --uncordon | --remove-node | --remove-member | --restore | --binaries | --firewall | \
        --admit | --settle | --phase | --arch | --timeout | --replace-authority)
        [[ -n ${2:-} && $2 != --* ]] || usage_error "$1 needs a value. See: bash install.sh --help"
        given+=("$1")
        set_option "$1" "$2"
        shift 2
        continue
        ;;
      -*) usage_error "there is no option $1. See: bash install.sh --help" ;;
      *)
        [[ -z $NODE ]] || usage_error "one node at a time: got $NODE and $1."
        NODE=${1,,}
        ;;
    esac
    given+=("$1")
    shift
  done
  refuse_stray_options "${given[@]}"
  [[ -n $NODE || $ACTION == download ]] || usage_error "name this host's node, one of: $(bundled_nodes). See: bash install.sh --help"
}

set_action() {
  [[ $ACTION == install ]] || usage_error "--$ACTION and --$1 cannot be combined."
  ACTION=$1
}

set_option() {
  case $1 in
    --binaries)
      [[ -d $2 ]] || usage_error "--binaries: $2 is not a folder."
      BINARIES_DIR=$(realpath -- "$2")
      ;;
    --firewall) one_of "$@" nftables firewalld ufw && FIREWALL=$2 ;;
    --phase) one_of "$@" "${PHASES[@]}" && PHASE=$2 ;;
    --settle) one_of "$@" pods tokens secrets trust && set_action settle && TARGET=$2 ;;
    --arch) one_of "$@" amd64 arm64 && ARCH=$2 ;;
    --replace-authority)
      one_of "$@" ca etcd-ca front-proxy-ca service-account encryption
      REPLACED_AUTHORITIES+=("$2")
      ;;
    --timeout)
      [[ $2 =~ ^[1-9][0-9]{0,5}$ ]] || usage_error "--timeout takes a number of seconds, not $2."
      TIMEOUT=$2
      ;;
    *) set_action "${1#--}" && TARGET=$2 ;;
  esac
}

# one_of OPTION VALUE CHOICE...
one_of() { contains "$2" "${@:3}" || usage_error "$1 takes one of: ${*:3}. Got: $2"; }

# An option that would be ignored is refused: whoever typed it expects it to do something.
refuse_stray_options() {
  local option allowed=()
  case $ACTION in
    install | check | dry-run | stage)
      allowed=(--init --binaries --no-packages --firewall --wait --or-undo --timeout --phase --allow-older --force
        --replace-authority --for-restore --pulls-may-fail)
      [[ $ACTION == install ]] || allowed+=(--after-removal)
      ;;
    download) allowed=(--arch) ;;
    uninstall) allowed=(--purge) ;;
    drain) allowed=(--timeout --for-update) ;;
    uncordon) allowed=(--for-update) ;;
    remove-node | settle | charts) allowed=(--timeout) ;;
    restore) allowed=(--wait --timeout --force) ;;
    undo | report) allowed=(--wait --timeout) ;;
  esac
  for option; do
    if [[ $option == --* ]] && ! contains "$option" "--$ACTION" --json "${allowed[@]}"; then
      usage_error "$option does not apply to '$ACTION'. See: bash install.sh --help"
    fi
  done
}
