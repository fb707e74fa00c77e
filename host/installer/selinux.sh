# shellcheck shell=bash
# SELinux labels, on hosts that have it on.

selinux_is_on() { have selinuxenabled && selinuxenabled; }

check_selinux() { ! selinux_is_on || need_program restorecon policycoreutils policycoreutils; }

expect_selinux_connect() {
  selinux_is_on && [[ $(getenforce) == Enforcing && $(getsebool "${1}_connect_any" 2>/dev/null) == *off ]] || return 0
  problem "SELinux keeps $1 from the apiserver's port." "Run: setsebool -P ${1}_connect_any on"
}

label_files() {
  local path programs=()
  selinux_is_on || return 0
  restorecon -iF -- "${FILES[@]}" "${BINARIES[@]}" /etc/hosts
  for path in "${FILES[@]}" "${BINARIES[@]}"; do
    # systemd may not run a file with the label of a home or data folder, which a binDir there would give it.
    if [[ -x $path && ! $(stat -Lc %C -- "$path") =~ :(bin_t|[a-z_]+_exec_t): ]] && is_ours "$path"; then
      programs+=("$path")
    fi
  done
  ((${#programs[@]} == 0)) || chcon -t bin_t -- "${programs[@]}"
}
