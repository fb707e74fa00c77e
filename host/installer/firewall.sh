# shellcheck shell=bash
# --firewall: opens the node's ports, and lets pods' traffic through. Once asked for, the rules follow every later bundle.

FIREWALL_RULES=/etc/kubeloom/firewall.nft
FIREWALL_UNIT=kube-firewall.service

# The one that an earlier run was asked for, while it is on.
firewall_in_use() {
  if [[ -f $FIREWALL_RULES ]] && systemctl -q is-active "$FIREWALL_UNIT"; then
    echo nftables
  elif [[ -f $STATE/firewalld.rules ]] && systemctl -q is-active firewalld; then
    echo firewalld
  elif [[ -f $STATE/ufw.rules ]] && have ufw; then
    echo ufw
  fi
}

firewall_differs() {
  case $FIREWALL in
    '') false ;;
    nftables) ! same_content "$BUNDLE/nodes/$NODE/firewall.nft" "$FIREWALL_RULES" || ! nft list table inet kubeloom &>/dev/null ;;
    *) [[ $(cat "$STATE/$FIREWALL.rules" 2>/dev/null) != "${RULES[$FIREWALL]:-}" ]] ;;
  esac
}

check_firewall() {
  case $FIREWALL in
    nftables) check_nftables ;;
    firewalld) firewall-cmd --state >/dev/null 2>&1 || problem "firewalld is not running." "Run: systemctl enable --now firewalld" ;;
    ufw) have ufw || problem "the program ufw is missing." "Install it, allow SSH in it, and turn it on." ;;
  esac
}

check_nftables() {
  local rules=$BUNDLE/nodes/$NODE/firewall.nft output allowed port
  need_program nft nftables nftables
  have ss || return 0
  ! have nft || output=$(nft -c -f "$rules" 2>&1) || problem "nft refuses firewall.nft: $output" "Use --firewall firewalld or ufw, or update nftables."
  allowed=$(grep -m1 'define ssh_ports' "$rules" || true)
  for port in $(ssh_ports); do
    [[ " ${allowed//[^0-9]/ } " == *" $port "* ]] || problem "SSH listens on port $port, which these rules would close." \
      "Add $port to firewall.sshPorts in cluster.yaml, and render again."
  done
}

# The ports of sshd, of its socket unit, and of this very session. Loopback listeners are sessions' forwardings.
ssh_ports() {
  local socket holder
  {
    [[ -z ${SSH_CONNECTION:-} ]] || echo "${SSH_CONNECTION##* }"
    ss -Hlntp | while read -r _ _ _ socket _ holder; do
      [[ $holder != *'"sshd"'* || $socket == 127.* || $socket == '[::1]'* ]] || echo "${socket##*:}"
    done
    systemctl list-sockets --no-legend ssh.socket sshd.socket | while read -r socket _; do
      [[ ! $socket =~ ^[^v]*:([0-9]+)$ ]] || echo "${BASH_REMATCH[1]}"
    done
  } | sort -u
}

# Open ports are not enough: pods' packets are forwarded, and these firewalls drop that by default.
expect_forwarding() {
  if [[ $FIREWALL != firewalld ]] && have firewall-cmd && systemctl -q is-active firewalld; then
    warning "firewalld is on, and blocks traffic between pods even where the ports are open." "Add: --firewall firewalld"
  elif have ufw && [[ $(ufw status 2>/dev/null) == *'Status: active'* ]]; then
    [[ $FIREWALL == ufw ]] || warning "ufw is on, and blocks traffic between pods even where the ports are open." "Add: --firewall ufw"
  elif nftables_drops_forwarding; then
    warning "an nftables chain drops forwarded packets, so pods on other hosts may be out of reach." \
      "Find it with 'nft list chains', and accept packets from and to $1 there."
  fi
}

expect_iptables_forwarding() {
  [[ $FIREWALL != ufw && $(iptables -w -S FORWARD 2>/dev/null) == '-P FORWARD DROP'* ]] || return 0
  warning "iptables drops forwarded packets, as Docker sets it up to, so pods on other hosts may be out of reach." \
    "Accept packets from and to $1 in the FORWARD chain, or run: iptables -P FORWARD ACCEPT"
}

# flannel and kube-proxy add their own exceptions to iptables' FORWARD chain, but to no other.
nftables_drops_forwarding() {
  local line table='' chain=''
  have nft || return 1
  while read -r line; do
    case $line in
      table*) table=$line ;;
      chain*) chain=$line ;;
      *'hook forward'*'policy drop'*) [[ $table == *kubeloom* || $chain == 'chain FORWARD {' ]] || return 0 ;;
    esac
  done < <(nft list chains 2>/dev/null)
  return 1
}

apply_firewall() {
  case $FIREWALL in
    nftables) apply_nftables ;;
    firewalld | ufw) set_firewall_rules "$FIREWALL" "${RULES[$FIREWALL]:-}" ;;
  esac
  [[ $FIREWALL != firewalld || -z ${RULES[policy]:-} ]] || add_firewalld_policy
}

add_firewalld_policy() {
  local setting
  ! firewall-cmd --info-policy=kubeloom >/dev/null 2>&1 || return 0
  firewall-cmd --permanent --info-policy=kubeloom >/dev/null 2>&1 || quietly firewall-cmd --permanent --new-policy=kubeloom
  while IFS= read -r setting; do quietly firewall-cmd --permanent --policy=kubeloom "$setting"; done <<<"${RULES[policy]}"
  quietly firewall-cmd --reload
  say "added the firewalld policy kubeloom, and reloaded firewalld"
}

apply_nftables() {
  local rules=$BUNDLE/nodes/$NODE/firewall.nft
  firewall_differs || ! systemctl -q is-active "$FIREWALL_UNIT" || return 0
  install -m 0644 "$BUNDLE/common/installer/$FIREWALL_UNIT" "$UNIT_DIR/$FIREWALL_UNIT"
  install -D -m 0644 "$rules" "$FIREWALL_RULES"
  quietly systemctl enable "$FIREWALL_UNIT"
  systemctl reload-or-restart "$FIREWALL_UNIT"
  say "applied the nftables rules"
}

# set_firewall_rules KIND RULES: adds the new rules, and withdraws those of the last time that are no longer wanted.
set_firewall_rules() {
  local kind=$1 file=$STATE/$1.rules rule old=() new=()
  [[ ! -f $file ]] || mapfile -t old <"$file"
  [[ -z $2 ]] || mapfile -t new <<<"$2"
  [[ ${old[*]} != "${new[*]}" ]] || return 0
  for rule in "${new[@]}"; do
    change_rule "$kind" add "$rule"
  done
  for rule in "${old[@]}"; do
    contains "$rule" "${new[@]}" || change_rule "$kind" remove "$rule"
  done
  if [[ -n $2 ]]; then write_if_changed "$file" "$2"; else rm "$file"; fi
  say "updated the $kind rules"
}

# change_rule KIND add|remove RULE. firewalld is told twice, because a reload would drop kube-proxy's rules for a while.
change_rule() {
  local words
  read -ra words <<<"$3"
  case $1:$2 in
    firewalld:*)
      words=("${words[@]/#--add-/--$2-}")
      quietly firewall-cmd --permanent "${words[@]}" && quietly firewall-cmd "${words[@]}"
      ;;
    ufw:add) quietly ufw "${words[@]}" ;;
    ufw:remove) read -ra words <<<"${3/allow/delete allow}" && quietly ufw "${words[@]}" ;;
  esac
}

remove_firewall() {
  local kind
  if [[ -f $FIREWALL_RULES ]]; then
    retire_units "$FIREWALL_UNIT"
    rm -f "$UNIT_DIR/$FIREWALL_UNIT" "$FIREWALL_RULES"
    remove_empty_folders "${FIREWALL_RULES%/*}"
  fi
  if [[ -f $STATE/firewalld.rules ]] && firewall-cmd --permanent --delete-policy=kubeloom >/dev/null 2>&1; then
    quietly firewall-cmd --reload
  fi
  for kind in firewalld ufw; do
    set_firewall_rules "$kind" '' || warning "some $kind rules could not be removed." "They are listed in $STATE/$kind.rules."
  done
}
