# shellcheck shell=bash
# Is this host fit for its node? Each check only reads, and names a remedy.

check_host() {
  check_programs
  check_addresses
  check_ports
  check_expectations
  check_links
  check_drop_ins
  check_clock
  check_selinux
  check_firewall
}

check_addresses() {
  local address own
  have ip || return 0
  for address in "${ADDRESSES[@]}"; do
    [[ -z $(interface_of "$address") ]] || continue
    own=$(ip -o address show scope global | while read -r _ _ _ own _; do printf ' %s' "${own%/*}"; done)
    problem "$NODE has the address $address, but this host has:${own:- none}." \
      "Run this on $NODE's host, or correct the address in cluster.yaml and render again."
  done
}

check_ports() {
  local row protocol port bind unit purpose sockets socket_protocol socket holder
  have ss || return 0
  sockets=$(ss -Hlntup)
  for row in "${PORTS[@]}"; do
    IFS=$'\t' read -r protocol port bind unit _ purpose <<<"$row"
    [[ $bind != - ]] || continue
    while read -r socket_protocol _ _ _ socket _ holder; do
      [[ $socket_protocol == "$protocol" && ${socket##*:} == "$port" ]] || continue
      addresses_clash "$bind" "${socket%:*}" || continue
      ! is_our_socket "$holder" "$unit" || continue
      # Its holder may have exited meanwhile, as a leader does that loses its lease.
      [[ -z $holder || $(ss -Hlntup) == *"$holder"* ]] || continue
      problem "$protocol port $port ($purpose) is taken by $(describe_holder "$holder")." \
        "Stop and disable what holds it, or give $unit another port in cluster.yaml."
      break
    done <<<"$sockets"
  done
}

addresses_clash() {
  local taken=${2//[\[\]]/}
  taken=${taken%%\%*}
  [[ $1 == "$taken" ]] || contains "$1" 0.0.0.0 :: '*' || contains "$taken" 0.0.0.0 :: '*'
}

unit_of_holder() {
  [[ $1 =~ pid=([0-9]+) ]] || return 0
  grep -Eom1 '[^/]+\.service' "/proc/${BASH_REMATCH[1]}/cgroup" 2>/dev/null | tail -n1 || true
}

# is_our_socket HOLDER UNIT. A tunnel's socket belongs to the kernel, and has no holder.
is_our_socket() {
  local unit=$2
  [[ -z $1 ]] || unit=$(unit_of_holder "$1")
  [[ -n $unit ]] && is_ours "$UNIT_DIR/$unit"
}

describe_holder() {
  local unit pattern='"([^"]*)",pid=([0-9]+)'
  unit=$(unit_of_holder "$1")
  if [[ $1 =~ $pattern ]]; then
    echo "${BASH_REMATCH[1]} (process ${BASH_REMATCH[2]}${unit:+, $unit})"
  else
    echo "the kernel, probably for a tunnel: see 'ip -d link'"
  fi
}

# root's own file stays, and with it root's kubectl may talk to another cluster.
check_links() {
  local path
  for path in "${!LINKS[@]}"; do
    if [[ -e $path || -L $path ]] && [[ $(readlink -- "$path") != "${LINKS[$path]}" ]]; then
      warning "$path is not the bundle's, and stays as it is." "To use this cluster's, run: ln -sf ${LINKS[$path]} $path"
    fi
  done
}

check_drop_ins() {
  local unit path
  for unit in "${UNITS[@]}"; do
    for path in $(command_overrides "$unit"); do
      warning "$path overrides the command of $unit." "If it is left from kubeadm or a package, remove it."
    done
  done
}

command_overrides() {
  local path
  for path in {/etc,/run,/usr/lib}/systemd/system/"$1".d/*.conf; do
    if [[ -z ${FILE_KIND[$path]:-} ]] && ! is_ours "$path" && grep -q '^ExecStart=' "$path"; then echo "$path"; fi
  done
}

# A certificate that is about to be installed was issued in the past, which makes it a clock to compare with.
check_clock() {
  local path sources=() from until now
  have openssl || return 0
  for path in "${FILES_TO_WRITE[@]}"; do
    [[ $path != *.crt || ${FILE_KIND[$path]} == plain ]] || sources+=(-certfile "${FILE_SOURCE[$path]}")
  done
  ((${#sources[@]} > 0)) || return 0
  if ! read -r from until < <(common_validity "${sources[@]}"); then
    problem "a certificate in secrets/nodes/$NODE/ cannot be read." "Copy the bundle to this host again."
    return
  fi
  printf -v now '%(%s)T' -1
  if ((now < from)); then
    problem "the clock says $(date -u), but the certificates are valid only from $(date -ud "@$from")." \
      "Set the clock: timedatectl set-ntp true"
  elif ((now > until)); then
    problem "the clock says $(date -u), and a certificate of this bundle expired on $(date -ud "@$until")." \
      "Set the clock (timedatectl set-ntp true) or, if it is right, run: kubeloom secrets renew BUNDLE"
  fi
}

# Prints the first and the last second at which all the certificates are valid.
common_validity() {
  local text from until
  text=$(openssl crl2pkcs7 -nocrl "$@" 2>/dev/null | openssl pkcs7 -print_certs -text -noout 2>/dev/null) || return
  from=$(grep 'Not Before' <<<"$text" | cut -d: -f2- | date -f - +%s | sort -n | tail -n1) || return
  until=$(grep 'Not After' <<<"$text" | cut -d: -f2- | date -f - +%s | sort -rn | tail -n1) || return
  echo "$from $until"
}
