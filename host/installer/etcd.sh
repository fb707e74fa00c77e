# shellcheck shell=bash disable=SC2034,SC2153
# What the installer decides about this host's etcd member: whether it may found a cluster, and whether it may restart.
# How an empty member then starts is up to the helper etcd-prepare.

ETCD_MEMBERS_FILE=/etc/kubernetes/etcd-members.tsv
ETCD_PLAN='' # found: let it found a cluster; rejoin: forget that it once had data

load_etcd_settings() {
  ETCD_NAME=$NODE
  ETCDCTL=${FACT[binDir]}/etcdctl
  ETCD_CA=$(newest_copy "${FACT[etcdCa]}") ETCD_CERT=$(newest_copy "${FACT[etcdCert]}") ETCD_KEY=$(newest_copy "${FACT[etcdKey]}")
  read_etcd_members "$(newest_copy "$ETCD_MEMBERS_FILE")"
}

plan_etcd() {
  runs etcd.service || return 0
  load_etcd_settings
  if etcd_has_data "${FACT[etcdDataDir]}"; then
    check_etcd_members
    check_etcd_restart
  elif [[ -e $ETCD_HAD_DATA ]]; then
    plan_after_data_loss
  elif [[ $INIT == true ]]; then
    plan_founding
  elif [[ ! -e $ETCD_MAY_FOUND ]]; then
    say "etcd has no data here, and will wait to join a running cluster. $(etcd_empty_remedy)"
  fi
}

plan_after_data_loss() {
  if ask_etcd_peers && ! etcd_lists_as_started "$ETCD_NAME"; then
    ETCD_PLAN=rejoin
  else
    problem "etcd on $NODE has lost its data: ${FACT[etcdDataDir]} is empty." "$(etcd_data_loss_remedy)"
  fi
}

# The helper asks the other members before it founds anything. The API shows a cluster whose etcd a firewall hides.
plan_founding() {
  if ask_api_anonymously /livez >/dev/null; then
    say "The cluster already runs at ${FACT[apiEndpoint]}, so --init does not apply: etcd will join it."
  else
    ETCD_PLAN=found
  fi
}

apply_etcd_plan() {
  case $ETCD_PLAN in
    found) [[ -e $ETCD_MAY_FOUND ]] || { : >"$ETCD_MAY_FOUND" && sync -- "$STATE"; } ;;
    rejoin) rm -f "$ETCD_HAD_DATA" "$ETCD_MAY_FOUND" ;;
  esac
}

# Members that the bundle has dropped still count, and their hosts are about to be switched off.
check_etcd_members() {
  local row name peer report=warning dropped=()
  [[ $AFTER_REMOVAL == false ]] && ask_etcd "$ETCD_PEER_URL" || return 0
  for row in "${ETCD_LIVE[@]}"; do
    read -r _ name peer _ <<<"$row"
    contains "$peer" "${ETCD_PEERS[@]}" || contains "$name" "${ETCD_NAMES[@]}" || dropped+=("$name")
  done
  ((${#dropped[@]} > 0)) || return 0
  if ((${#dropped[@]} * 2 >= ${#ETCD_LIVE[@]})) && [[ $FORCE == false ]]; then report=problem; fi
  "$report" "etcd has ${#ETCD_LIVE[@]} members, and this bundle drops ${dropped[*]}, which still count towards its quorum." \
    "Take each out first: bash install.sh $NODE --remove-node NAME"
}

check_etcd_restart() {
  local report=problem patience=15
  contains etcd.service "${PENDING[@]}" && is_running etcd.service || return 0
  # In a check of all hosts, the missing member may be one that the same update mends first.
  if [[ $JSON == true && $ACTION != install ]]; then report=warning patience=1; fi
  retry "$patience" etcd_can_spare_this_member || "$report" "etcd must restart, but would lose its quorum: $QUORUM_REPORT." \
    "Bring the other members back, or remove a dead one (bash install.sh $NODE --remove-member NAME). Then run this again."
}

# Sets HEALTHY_OTHERS to client URLs, and QUORUM_REPORT. A member that serves nobody can always be spared. One or two
# members have no spare at all, so for them it is enough that none is down.
etcd_can_spare_this_member() {
  local row name client learner voters=0 down=() needed
  HEALTHY_OTHERS=()
  # An election makes a sound member look unhealthy for a moment.
  retry 3 etcd_is_healthy "${FACT[etcdEndpoint]}" || return 0
  QUORUM_REPORT="it does not list its members at $ETCD_PEER_URL"
  # One that is about to move does not listen there yet.
  ask_etcd "$ETCD_PEER_URL" || ask_etcd_peers || { ((${#ETCD_NAMES[@]} == 1)) && return; } || return 1
  for row in "${ETCD_LIVE[@]}"; do
    read -r _ name _ client learner <<<"$row"
    [[ $learner == false ]] || continue
    voters=$((voters + 1))
    [[ $name != "$ETCD_NAME" ]] || continue
    if [[ $client != - ]] && etcd_is_healthy "$client"; then HEALTHY_OTHERS+=("$client"); else down+=("$name"); fi
  done
  needed=$((voters < 3 ? voters - 1 : voters / 2 + 1))
  QUORUM_REPORT="of $voters members, these are not healthy: ${down[*]}"
  ((${#HEALTHY_OTHERS[@]} >= needed))
}

# Another member may be taking its turn to restart just now.
wait_until_spared() { retry 15 etcd_can_spare_this_member; }

stop_etcd() { [[ ! -f $UNIT_DIR/etcd.service ]] || systemctl stop etcd.path etcd.service; }

restart_etcd() {
  refuse_unless_spared
  if ((${#HEALTHY_OTHERS[@]} < 2)); then
    systemctl --no-block restart etcd.service
  else
    restart_etcd_in_turn
  fi
  say "restarted etcd.service"
}

refuse_unless_spared() {
  wait_until_spared || fail "etcd was not restarted, because it would lose its quorum: $QUORUM_REPORT. Run this again when they are."
}

# Hosts that are updated at the same moment would all see a healthy cluster. A lock in etcd makes them take turns.
restart_etcd_in_turn() (
  local lock endpoints
  endpoints=$(join_by , "${HEALTHY_OTHERS[@]}")
  exec {lock}< <(exec timeout 300 "$ETCDCTL" --endpoints "$endpoints" --cacert "$ETCD_CA" --cert "$ETCD_CERT" \
    --key "$ETCD_KEY" lock --ttl 30 "$ETCD_TURN" 9>&- 2>/dev/null)
  # shellcheck disable=SC2064 # $! is the lock's holder only now
  trap "kill $! 2>/dev/null || true" EXIT
  # At its quota etcd grants no lock, and a restart with a larger one is the way out.
  read -rt 200 -u "$lock" _ || [[ $(etcd_control "$endpoints" alarm list 2>/dev/null) == *NOSPACE* ]] ||
    fail "etcd was not restarted, because another member is still restarting. Run this again."
  refuse_unless_spared
  # An API server without its member holds requests up. One that is to restart anyway first hands its clients over.
  if contains kube-apiserver.service "${PENDING[@]}" && in_phase kube-apiserver.service && is_running kube-apiserver.service; then
    systemctl stop kube-apiserver.service
  fi
  systemctl stop etcd.service
  systemctl --no-block start etcd.service
  # With something to go back to, the wait for health does that.
  retry 90 etcd_is_healthy "${FACT[etcdEndpoint]}" || [[ -d $EARLIER ]] ||
    fail "etcd did not come back. Leave the other members alone, and see: journalctl -u etcd"
)
