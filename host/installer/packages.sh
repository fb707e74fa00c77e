# shellcheck shell=bash disable=SC2034
# The distribution's packages that the node needs.

declare -A MISSING_PACKAGE=() # program -> its package
LOCK_SECONDS=600

# Either family has a package of the other's manager.
package_manager() { if [[ -e /etc/debian_version ]]; then echo apt-get; elif have dnf; then echo dnf; fi; }

may_install_packages() { [[ $PACKAGES == true && -z $BINARIES_DIR && -n $(package_manager) ]]; }

# need_program NAME DEBIAN_PACKAGE RHEL_PACKAGE
need_program() {
  local manager package=$2
  have "$1" && return
  manager=$(package_manager)
  [[ $manager != dnf ]] || package=$3
  if may_install_packages; then
    MISSING_PACKAGE[$1]=$package
  else
    problem "the program $1 is missing." "Run: ${manager:-apt-get} install $package"
  fi
}

check_programs() {
  local row fields
  # Only downloads need the public CAs, and on Debian curl comes without them.
  if may_install_packages && [[ $(package_manager) == apt-get ]]; then need_program update-ca-certificates ca-certificates -; fi
  for row in "${PROGRAMS[@]}"; do
    IFS=$'\t' read -ra fields <<<"$row"
    need_program "${fields[@]}"
  done
}

missing_packages() { printf '%s\n' "${MISSING_PACKAGE[@]}" | sort -u; }

name_missing_packages() {
  local packages
  ((${#MISSING_PACKAGE[@]} > 0)) || return 0
  mapfile -t packages < <(missing_packages)
  say "would install the missing $(count ${#packages[@]} package): ${packages[*]}"
  have ip || warning "without iproute2, this host's addresses and ports were not checked." "An install checks them once it has that package."
}

install_packages() {
  local packages program manager status=0
  mapfile -t packages < <(missing_packages)
  say "installing $(count ${#packages[@]} package): ${packages[*]}"
  manager=$(package_manager)
  through_proxy "install_with_${manager%-get}" "${packages[@]}" </dev/null 8>&- 9>&- || status=$?
  # Debian starts a package's own service, and the bundle has its own for these programs.
  for program in "${!MISSING_PACKAGE[@]}"; do
    if systemctl -q is-enabled "$program.service" 2>/dev/null; then quietly systemctl disable --now "$program.service"; fi
  done
  ((status == 0)) ||
    fail "the packages could not be installed, and nothing else was changed. Mend the host's package sources, or install them yourself."
  MISSING_PACKAGE=() PACKAGES=false UNCHANGED='Only packages were installed.'
}

install_with_dnf() { quietly dnf install --assumeyes --setopt=install_weak_deps=False "$@"; }

# A new machine has no package lists, and often runs apt by itself just after it has booted.
install_with_apt() {
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  apt_in_turn update || warning "some package lists could not be updated." "Trying with those at hand."
  apt_in_turn install --yes --no-install-recommends --no-remove "$@"
}

# apt's own timeout covers only one of its locks.
apt_in_turn() {
  local output deadline=$((SECONDS + LOCK_SECONDS))
  until output=$(apt-get --quiet "$@" 2>&1); do
    if [[ $output != *'Could not get lock'* ]] || ((SECONDS >= deadline)); then
      printf '%s\n' "$output" >&2
      return 1
    fi
    log_once "waiting for another program to finish with apt"
    sleep 3
  done
}
