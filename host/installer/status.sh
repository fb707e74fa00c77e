# shellcheck shell=bash
# --status: what runs, what waits, and what is wrong. Exits with 1 unless all is well.

show_status() {
  read_installed_node
  read_ledger
  if runs etcd.service; then load_etcd_settings; fi
  say "$NODE of the cluster ${FACT[cluster]}: ${ROLES[*]}, Kubernetes ${FACT[kubernetesVersion]}, generation $(installed_generation)"
  probe_all || PROBLEMS=1
  find_problems
  show_expiry
  ((PROBLEMS == 0))
}

# finding MESSAGE [CODE]
finding() {
  emit finding message "$1" code "${2:-host-unhealthy}" || say "$1"
  PROBLEMS=$((PROBLEMS + 1))
}

# A line for each thing that is wrong though the services run. An install waits for none of these, since it may be their cure.
find_problems() {
  [[ ! -e $UNFINISHED && ! -e $PENDING_FILE ]] || finding "An install is not finished. Run: bash install.sh $NODE"
  find_edits
  find_unit_problems
  if runs etcd.service; then find_etcd_alarms; fi
  [[ ! -s $ADDON_PROBLEM ]] || finding "The add-on manager $(<"$ADDON_PROBLEM")"
  [[ -z ${FACT[adminKubeconfig]:-} || -z ${FACT[dnsMode]:-} ]] || find_dns_problems
  if runs kube-charts.service; then find_chart_problems; fi
  [[ -z ${FACT[policyEnforcer]:-} ]] || find_policy_problems
}

find_edits() {
  local path sums=() edited=()
  for path in "${!WROTE_KIND[@]}"; do
    case ${WROTE_KIND[$path]} in
      plain) sums+=("${WROTE_MARK[$path]}  $path") ;;
      binary) [[ -n ${OPTIONAL[$path]:-} || ${WROTE_MARK[$path]} == "$(stamp_of "$path")" ]] || edited+=("$path") ;;
    esac
  done
  mapfile -t -O ${#edited[@]} edited < <(printf '%s\n' "${sums[@]}" | sha256sum --check --quiet 2>/dev/null | cut -d: -f1)
  for path in "${edited[@]}"; do
    finding "$path was changed or removed by hand. Put the change into cluster.yaml. An install writes the bundle's again." drift
  done
}

find_unit_problems() {
  local unit path jobs=()
  read_unit_states "${UNITS[@]}"
  for unit in "${UNITS[@]}"; do
    if unit_is "$unit" UnitFileState disabled masked; then
      finding "$unit would not start at the next boot. Run: bash install.sh $NODE"
    elif [[ $unit == *.timer || $unit == *.path ]] && ! is_running "$unit"; then
      finding "$unit is stopped. Run: systemctl start $unit"
    fi
    [[ $unit != *.timer ]] || jobs+=("${unit%.timer}.service")
    for path in $(command_overrides "$unit"); do finding "$path overrides the command of $unit, so cluster.yaml no longer decides it."; done
  done
  read_unit_states "${jobs[@]}"
  for unit in "${jobs[@]}"; do
    if unit_is "$unit" ActiveState failed; then finding "The last run of $unit failed. Mend the cause, and start it again: $(last_words "$unit")"; fi
  done
}

find_etcd_alarms() {
  local alarms
  alarms=$(etcd_control "${FACT[etcdEndpoint]}" --command-timeout 3s alarm list 2>/dev/null) || return 0
  [[ $alarms != *NOSPACE* ]] || finding "etcd is at its quota, and refuses writes. Run: bash install.sh $NODE --defragment" etcd-alarm
  [[ $alarms != *CORRUPT* ]] || finding "etcd has found a member's data corrupt, and refuses requests. 'etcdctl alarm list' names the member: replace it, then run 'etcdctl alarm disarm'." etcd-alarm
}

# The probe of the API has told of one that does not answer.
find_dns_problems() {
  local ready pods look=(--namespace kube-system --request-timeout 5s)
  ready=$(admin_kubectl "${look[@]}" get endpointslices --selector kubernetes.io/service-name=kube-dns \
    --output 'jsonpath={.items[*].endpoints[*].conditions.ready}' 2>/dev/null) || return 0
  pods=$(admin_kubectl "${look[@]}" get pods --selector k8s-app=kube-dns --no-headers 2>/dev/null) || return 0
  if grep -Eq ' 0/1 +([A-Za-z]*(BackOff|Err|OOM)[A-Za-z]*|Running +[1-9])' <<<"$pods"; then
    finding "CoreDNS keeps failing. Check dns.corefile and dns.image, and see: kubectl -n kube-system logs -l k8s-app=kube-dns" cluster-dns
  elif [[ $ready != *true* && ${FACT[podNetwork]:-} != external ]]; then
    finding "No server of the cluster's DNS is ready. See: kubectl -n kube-system describe endpointslices,pods -l k8s-app=kube-dns" cluster-dns
  fi
}

show_expiry() {
  local row path certificates=() sources=()
  for row in "${FILES[@]}" "${NEEDS[@]}" "${FACT[kubeletDir]:-/var/lib/kubelet}/pki/kubelet-client-current.pem"; do
    path=${row#*$'\t'}
    if [[ $path == *.crt || $path == *.pem ]] && ! contains "$path" "${certificates[@]}"; then certificates+=("$path"); fi
  done
  if [[ $JSON == false ]]; then
    bash "$BUNDLE/common/helpers/check-expiry" "${certificates[@]}" || true
    return
  fi
  for path in "${certificates[@]}"; do [[ ! -f $path ]] || sources+=(-certfile "$path"); done
  if read -r _ row < <(common_validity "${sources[@]}"); then emit expiry time! "$row"; fi
  if runs etcd.service; then report_storage; fi
}
