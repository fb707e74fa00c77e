# shellcheck shell=bash
# --snapshot and --restore.

SNAPSHOTS=$STATE/snapshots
SNAPSHOTS_KEPT=5

require_etcd() {
  read_installed_node
  runs etcd.service || fail "$NODE runs no etcd. Run --$ACTION on a host that does."
  load_etcd_settings
}

take_snapshot() {
  require_etcd
  bash "$BUNDLE/common/helpers/etcd-snapshot" "$ETCD_NAME" "$ETCDCTL" "${FACT[etcdEndpoint]}" "$ETCD_CA" "$ETCD_CERT" "$ETCD_KEY" \
    "$SNAPSHOTS" "$SNAPSHOTS_KEPT"
  say "Secrets in it can be read only with the cluster's encryption key: keep secrets/ too."
}

restore_snapshot() {
  local file data unit stopped=()
  [[ -f $1 ]] || usage_error "--restore: there is no file $1."
  file=$(realpath -- "$1")
  take_lock
  require_etcd
  read_ledger
  data=${FACT[etcdDataDir]}
  [[ $FORCE == true ]] || check_snapshot_keys "$file"
  refuse_restore_beside_old_members
  unpack_snapshot "$file" "$data/restored"

  # These hold state that is newer than the snapshot.
  for unit in etcd kube-apiserver kube-controller-manager kube-scheduler kube-addon-manager kubelet flannel; do
    if runs "$unit.service"; then stopped+=("$unit.service"); fi
  done
  pause_path_units
  systemctl stop -- "${stopped[@]}"
  : >"$ETCD_HAD_DATA"
  if [[ -d $data/member ]]; then
    mv -T -- "$data/member" "$data/member.before-restore-$STARTED_AT"
    say "The data that was replaced is in $data/member.before-restore-$STARTED_AT."
  fi
  mv -T -- "$data/restored/member" "$data/member"
  rmdir -- "$data/restored"
  sync -f -- "$data"
  resume_path_units
  systemctl --no-block start -- "${UNITS[@]}"

  say "Restored $file on $NODE."
  [[ ${#ETCD_NAMES[@]} == 1 || $JSON == true ]] || say "Restore the same file on every etcd host: ${ETCD_NAMES[*]}."
  if [[ $WAIT == true ]]; then wait_until_healthy; fi
}

# Each stored Secret begins with the name of its key.
check_snapshot_keys() {
  local name keys=${FACT[secretsPath]}/encryption.yaml
  local remedy="If a rotation has replaced it, run 'kubeloom secrets old-keys' on the bundle, and install that on each control plane."
  while read -r name; do
    if [[ ! -f $keys ]]; then
      say "Secrets in this snapshot are encrypted with $name, which the control planes' encryption.yaml must have. $remedy"
    elif ! grep -qw -- "$name" "$keys"; then
      problem "Secrets in this snapshot are encrypted with $name, a key that this host does not have." "$remedy"
    fi
  done < <(grep -aoE 'k8s:enc:secretbox:v1:[[:alnum:]-]+:' -- "$1" | cut -d: -f5 | sort -u)
}

# Members that are already restored list this one as not yet started. Any other that answers has the old data.
refuse_restore_beside_old_members() {
  local name
  for name in "${ETCD_NAMES[@]}"; do
    [[ $name != "$ETCD_NAME" ]] || continue
    ask_etcd "${ETCD_PEERS[$name]}" || continue
    if [[ -z $(etcd_row_of "$ETCD_PEER_URL") ]] || etcd_lists_as_started "$ETCD_PEER_URL"; then
      problem "etcd still runs on $name, with the data that the snapshot is to replace." \
        "On every etcd host, first run: systemctl stop etcd.path etcd.service"
    fi
  done
  stop_on_problems
}

# unpack_snapshot FILE FOLDER
unpack_snapshot() {
  local tool=${FACT[binDir]}/etcdutl hash
  [[ -x $tool ]] || tool=$ETCDCTL # up to etcd 3.5, it restores too
  [[ $tool != "$ETCDCTL" || $("$tool" version) == *'version: 3.5.'* ]] ||
    fail "this host has no etcdutl, which restores snapshots. Install the bundle again with it. Nothing was changed."
  hash=$(sha256sum <"$1")
  rm -rf -- "$2"
  # Members restored from different files get different tokens, and so cannot form a cluster. The revision jumps
  # ahead, so that clients which saw later ones list again instead of trusting their caches.
  if ! quietly "$tool" snapshot restore "$1" --data-dir "$2" --name "$ETCD_NAME" \
    --initial-advertise-peer-urls "$ETCD_PEER_URL" --initial-cluster "$(etcd_declared_cluster)" \
    --initial-cluster-token "restored-${hash:0:16}" --bump-revision 1000000000 --mark-compacted; then
    rm -rf -- "$2"
    fail "$1 cannot be restored. Nothing was changed."
  fi
  chown -R etcd:etcd -- "${2%/*}"
  chmod 0700 -- "${2%/*}"
}
