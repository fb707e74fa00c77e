# shellcheck shell=bash disable=SC2034
# --or-undo: keeps what an install replaces until the node has proved healthy, and otherwise puts it back.

EARLIER=$STATE/earlier # files/ has the copies, `new` the paths that were not there, `restarts` the units
WORKLOADS_BEFORE='' PODS_BEFORE=''

# A host that was failing has nothing to go back to, and a newer etcd or API server may have changed the stored data.
may_undo() {
  [[ $OR_UNDO == true && -f $UNIT_DIR/kubernetes.target && ! -e $UNFINISHED && ${TAKES[upgrade]} == false ]] && has_changes || return 1
  (
    mapfile -t UNITS < <(units_at "${UNITS[@]/#/$UNIT_DIR/}")
    probe_all >/dev/null 8>&1
  )
}

# The generation is left out: the add-on managers follow the highest, and so take the old manifests from this host.
save_earlier() {
  local path next=$EARLIER.new
  rm -rf -- "$EARLIER" "$next"
  may_undo || return 0
  install -d -m 0700 "$next" "$next/files"
  for path in "${FILES_TO_WRITE[@]}" "${FILES_TO_CHMOD[@]}" "${BINARIES_TO_WRITE[@]}" "${FILES_TO_REMOVE[@]}" \
    "$FIREWALL_RULES" "$LEDGER" "$STATE"/{install.tsv,keys}; do
    if [[ -f $path ]]; then install -d "$next/files${path%/*}" && cp -a --reflink=auto -- "$path" "$next/files$path"; else echo "$path"; fi
  done >"$next/new"
  echo "${PENDING[*]}" >"$next/restarts"
  sync -f -- "$next"
  mv -T -- "$next" "$EARLIER"
  if changes_addons; then
    WORKLOADS_BEFORE=$(our_workloads) PODS_BEFORE=$(failing_pods)
    rm -f "$ADDONS_APPLIED"
  fi
}

wait_or_undo() {
  local again=(bash "$BUNDLE/install.sh" "$NODE" --undo --timeout "$TIMEOUT")
  if (wait_until_healthy && wait_for_addons); then
    rm -rf -- "$EARLIER"
    return
  fi
  exec 9>&-
  if [[ $JSON == true ]]; then "${again[@]}" --json >&8; else "${again[@]}"; fi
  exit 1
}

undo_install() {
  local path new=() leaving=()
  take_lock
  [[ -d $EARLIER ]] || fail "there is nothing to undo on this host."
  say "putting back what $NODE ran"
  read_ledger
  : >"$UNFINISHED"
  pause_path_units
  mapfile -t new <"$EARLIER/new"
  mapfile -t leaving < <(units_at "${new[@]}")
  retire_units "${leaving[@]}"
  rm -f -- "${new[@]}"
  while IFS= read -rd '' path; do
    cp -aT --reflink=auto -- "$EARLIER/files/$path" "$(next_name "/$path")"
    sync -- "$(next_name "/$path")"
    mv -fT -- "$(next_name "/$path")" "/$path"
  done < <(find "$EARLIER/files" -type f -printf '%P\0')
  read_installed_node
  read_ledger
  if runs etcd.service; then load_etcd_settings; fi
  read -ra PENDING <"$EARLIER/restarts" || true
  save_pending
  write_hosts_file "${HOST_ENTRIES[@]}"
  apply_system_settings
  enable_units
  FIREWALL=$(firewall_in_use)
  if [[ $FIREWALL == nftables ]]; then systemctl reload "$FIREWALL_UNIT"; else apply_firewall; fi
  rm -rf -- "$UNFINISHED" "$EARLIER"
  [[ ${FACT[policyEnforcer]:-} == kubeloom ]] || drop_policy_rules
  resume_path_units
  restart_and_start_units
  wait_until_healthy
  emit undone || say "$NODE runs what it ran before."
}

# --- Add-ons

changes_addons() { runs kube-addon-manager.service && [[ " ${FILES_TO_WRITE[*]}" == *" /etc/kubernetes/addons/"* ]]; }

# Prints each one's namespace, kind, name and the generation of its specification.
our_workloads() {
  admin_kubectl get deployments,daemonsets,statefulsets --all-namespaces --selector app.kubernetes.io/managed-by=kubeloom --no-headers \
    --request-timeout 10s --output custom-columns=S:.metadata.namespace,K:.kind,N:.metadata.name,G:.metadata.generation 2>/dev/null | tr -s ' ' || true
}

# Prints each one's namespace, name, and whether it is the `pull` or the `run` that fails.
failing_pods() {
  admin_kubectl get pods --all-namespaces --no-headers --request-timeout 10s 2>/dev/null |
    awk '$4 ~ /BackOff|ErrImagePull|InvalidImageName|ConfigError/ || $3 ~ /^0\// && $5 > 1 { print $1, $2, $4 ~ /ImagePull/ ? "pull" : "run" }' || true
}

addons_are_applied() { [[ $(cat "$ADDONS_APPLIED" 2>/dev/null) == "$(installed_generation)" ]]; }

charts_were_tried_or_addons_applied() { addons_are_applied || charts_were_tried; }

# A rollout that is only slow, or that waits for a node which is down, is no reason to go back.
wait_for_addons() {
  local namespace kind name pod cause deadline=$((SECONDS + TIMEOUT))
  changes_addons || return 0
  say "waiting for the add-ons"
  # A manifest may wait for a chart's CRDs.
  if runs kube-charts.service; then retry "$TIMEOUT" charts_were_tried_or_addons_applied || true; fi
  if ! retry 60 addons_are_applied; then
    [[ ! -s $ADDON_PROBLEM ]] || fail "the add-on manager $(<"$ADDON_PROBLEM")"
    return 0
  fi
  while read -r namespace kind name _; do
    until [[ $(admin_kubectl --namespace "$namespace" rollout status --watch=false "$kind/$name" 2>&1) != Waiting* ]] || ((SECONDS >= deadline)); do
      if read -r _ pod cause < <(failing_pods | grep -vxFf <(echo "$PODS_BEFORE") | grep "^$namespace $name-"); then
        [[ $cause != pull || $PULLS_MAY_FAIL == false ]] || break
        fail "the new pods of $kind $name fail. $(admin_kubectl --namespace "$namespace" logs --tail 3 "$pod" 2>&1)"
      fi
      sleep 2
    done
  done < <(our_workloads | grep -vxFf <(echo "$WORKLOADS_BEFORE"))
}
