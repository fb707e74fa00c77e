# shellcheck shell=bash
# --defragment: the way back from etcd's quota. While the alarm is raised, nobody can take the lock that members take turns by.

defragment_etcd() {
  local row name client own output
  require_etcd
  own=${FACT[etcdEndpoint]}
  ask_etcd "$ETCD_PEER_URL" || fail "etcd on $NODE does not answer. See: bash install.sh $NODE --status"
  # Old revisions take most of the room. Watchers list again, as they do after Kubernetes' own compactions.
  output=$(etcd_control "$own" --command-timeout 10m compaction --physical "$(etcd_figure "$own" revision)" 2>&1) ||
    [[ $output == *'has been compacted'* ]] || fail "etcd cannot drop its old revisions: ${output##*$'\n'}"
  for row in "${ETCD_LIVE[@]}"; do
    read -r _ _ _ client _ <<<"$row"
    etcd_is_healthy "$client" || fail "the member at $client is not healthy, so no other can be spared. Bring it back, or remove it."
  done
  for row in "${ETCD_LIVE[@]}"; do
    read -r _ name _ client _ <<<"$row"
    quietly etcd_control "$client" --command-timeout 10m defrag || fail "$name was not defragmented."
    retry 60 etcd_is_healthy "$client" || fail "$name did not come back. See, on that host: journalctl -u etcd"
    say "defragmented $name to $(($(etcd_figure "$client" dbSize) >> 20)) MiB"
  done
  quietly etcd_control "$own" alarm disarm
  # A write raises the alarm again if there is still no room.
  if ! etcd_control "$own" put /kubeloom/probe '' &>/dev/null; then
    fail "etcd's data still fills its quota. Raise --quota-backend-bytes in etcd.extraOpts, update the hosts, and run this again."
  fi
  quietly etcd_control "$own" del /kubeloom/probe
  say "etcd takes writes."
}
