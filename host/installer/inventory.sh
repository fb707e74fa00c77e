# shellcheck shell=bash
# --report: what this host is, and what it sees of its cluster. It judges nothing.

report_host() {
  local installed='' authority='' has_data=false path
  [[ $JSON == true ]] || usage_error "--report needs --json."
  if [[ $WAIT == true ]] && ! flock -n "$INSTALLER_LOCK" true; then
    say "waiting for an earlier install to end"
    flock -w "$TIMEOUT" "$INSTALLER_LOCK" true || true
  fi
  if [[ -f $STATE/install.tsv ]]; then
    read_node <"$STATE/install.tsv"
    installed=${FACT[node]}
  elif [[ -f $BUNDLE/nodes/$NODE/install.tsv ]]; then
    read_bundled_node
  fi
  if [[ -e $ETCD_HAD_DATA ]] || etcd_has_data "${FACT[etcdDataDir]:-/none}"; then has_data=true; fi
  for path in "${FACT[secretsPath]:-/none}"/{etcd-ca,ca}.crt; do
    if [[ -n $installed && -f $path ]]; then authority=$(fingerprint_of "$path"); fi
  done
  emit host machine "$(cat /etc/machine-id 2>/dev/null)" clock! "$(date +%s)" node "$installed" cluster "${FACT[cluster]:-}" \
    version "${FACT[kubernetesVersion]:-}" authority "$authority" hasData! "$has_data" keys "$(cat "$STATE/keys" 2>/dev/null)"
  [[ $installed == "$NODE" ]] || return 0
  read_ledger
  for path in "${!WROTE_KIND[@]}"; do
    emit written path "$path" kind "${WROTE_KIND[$path]}" mark "${WROTE_MARK[$path]}" version "${WROTE_ORIGIN[$path]%% *}"
  done
  if runs etcd.service && [[ -f $ETCD_MEMBERS_FILE ]]; then report_members; fi
  [[ ! -f ${FACT[adminKubeconfig]:-} ]] || api_refuses "${FACT[adminKubeconfig]}" || report_nodes
  if runs kube-admit.timer || [[ -f $POOL_MEMBERS_COPY ]]; then report_pool_members; fi
}

report_pool_members() {
  local name pool addresses
  while read -r name pool addresses _; do
    [[ -z $name ]] || emit joined name "$name" pool "$pool" addresses "$addresses"
  done < <({ admin_kubectl --namespace kube-system --request-timeout 5s get configmap "$POOL_MEMBERS" --ignore-not-found \
    --output "go-template=$MEMBER_LINES" || cat "$POOL_MEMBERS_COPY"; } 2>/dev/null)
}

report_members() {
  local row name peer
  load_etcd_settings
  ask_etcd "$ETCD_PEER_URL" || return 0
  for row in "${ETCD_LIVE[@]}"; do
    read -r _ name peer _ <<<"$row"
    emit member name "$name" peer "$peer"
  done
}

report_nodes() {
  local name ready version address
  while read -r name ready _ _ version address _; do
    [[ $ready == Ready* ]] && ready=true || ready=false
    emit node name "$name" ready! "$ready" version "${version#v}" address "$address"
  done < <(admin_kubectl get nodes --output wide --no-headers --request-timeout 5s 2>/dev/null)
}

# For --status.
report_storage() {
  local bytes newest folder
  folder=$(grep -oE '(/[^ ]+) [0-9]+( |$)' "$UNIT_DIR/etcd-snapshot.service" 2>/dev/null | cut -d' ' -f1) || true
  bytes=$(stat -c %s "${FACT[etcdDataDir]}/member/snap/db" 2>/dev/null) || true
  newest=$(stat -c %Y "$SNAPSHOTS"/etcd-*.db "${folder:-/none}"/etcd-*.db 2>/dev/null | sort -n | tail -n1) || true
  emit storage bytes! "${bytes:-0}" snapshot! "${newest:-null}"
}
