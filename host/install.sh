#!/usr/bin/env bash
# Installs one node of this bundle on the host that runs it. What to install is data, in nodes/NODE/install.tsv; the
# steps are in common/installer/.
# shellcheck source-path=SCRIPTDIR

if [ -z "${BASH_VERSION:-}" ] || ! (shopt -s inherit_errexit) 2>/dev/null; then
  echo "install.sh needs bash 4.4 or later. Run: bash install.sh NODE" >&2
  exit 2
fi
set -euo pipefail
shopt -s inherit_errexit nullglob
umask 022
export LC_ALL=C
# sudo and non-login SSH sessions often leave these out.
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

BUNDLE=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
if [[ ! -f $BUNDLE/common/installer/options.sh ]]; then
  echo "install.sh needs the bundle's common/ folder beside it. README.md has the command that ships a host its part." >&2
  exit 2
fi

# shellcheck source=helpers/lib
. "$BUNDLE/common/helpers/lib"
# shellcheck source=helpers/etcd-lib
. "$BUNDLE/common/helpers/etcd-lib"
for part in report options description ledger checks expectations packages guards keys renewal download binaries files system \
  hosts-file selinux units phases etcd firewall apply health status uninstall membership restore defragment settle charts undo inventory; do
  # shellcheck source=/dev/null
  . "$BUNDLE/common/installer/$part.sh"
done

main() {
  parse_options "$@"
  if [[ $ACTION == download ]]; then
    fill_binaries_folder
    return
  fi

  ((EUID == 0)) || usage_error "this must run as root. Run: sudo bash install.sh $*"
  [[ -d /run/systemd/system ]] || fail "this host was not booted with systemd, which runs every part of the cluster."
  case $ACTION in
    install | check | dry-run | stage) install_node ;;
    heal) heal_node ;;
    undo) undo_install ;;
    report) report_host ;;
    status) show_status ;;
    charts) wait_for_charts ;;
    uninstall) uninstall_node ;;
    drain) drain_node "$TARGET" ;;
    uncordon) uncordon_node "$TARGET" ;;
    admit) admit_node "$TARGET" ;;
    remove-node) remove_node "$TARGET" ;;
    remove-member) remove_member "$TARGET" ;;
    snapshot) take_snapshot ;;
    defragment) defragment_etcd ;;
    settle) settle "$TARGET" ;;
    restore) restore_snapshot "$TARGET" ;;
  esac
}

main "$@"
