# shellcheck shell=bash
# --uninstall: takes the node off this host. etcd's data, and the keys without which it is useless, stay unless --purge.

POD_IDS=() # of the containers that were stopped

uninstall_node() {
  local units
  take_lock
  if [[ ! -f $STATE/install.tsv ]]; then
    say "Nothing is installed on this host."
    return
  fi
  read_installed_node
  read_ledger
  : >"$UNFINISHED"

  pause_path_units
  if runs kubelet.service; then stop_pods; fi
  mapfile -t units < <(units_at "${!WROTE_KIND[@]}")
  retire_units "${units[@]}"
  if runs kubelet.service; then
    clear_kubelet_folder
    clear_pod_network
  fi
  remove_firewall
  write_hosts_file
  remove_installed_files
  systemctl daemon-reload
  clear_state
}

pod_ctr() {
  timeout 30 "${FACT[binDir]}/ctr" --address "${FACT[runtimeEndpoint]#unix://}" --namespace k8s.io "$@" 2>/dev/null
}

no_pod_runs() { [[ -z $(pod_ctr tasks list --quiet) ]]; }

# Containers outlive the kubelet and the runtime, by design.
stop_pods() {
  local id
  systemctl stop kubelet.service 2>/dev/null || true
  if runs containerd.service && systemctl -q is-active containerd.service; then
    # containerd reaps a killed task itself, and a `ctr tasks delete` that races with it hangs.
    for id in $(pod_ctr tasks list --quiet); do
      pod_ctr tasks kill --all --signal SIGKILL "$id" || true
    done
    retry 30 no_pod_runs || warning "some containers did not stop." "Reboot the host to be rid of them."
    mapfile -t POD_IDS < <(pod_ctr containers list --quiet)
    ((${#POD_IDS[@]} == 0)) || pod_ctr containers delete "${POD_IDS[@]}" || true
    stop_shims
  fi
  systemctl stop kubepods.slice 2>/dev/null || true
}

# A pod's shim may outlive its containers. Docker's shims are in another namespace, and stay.
stop_shims() {
  local file words
  for file in /proc/[0-9]*/cmdline; do
    mapfile -d '' words 2>/dev/null <"$file" || continue
    if [[ ${words[*]:0:3} == "${FACT[binDir]}/containerd-shim-runc-v2 -namespace k8s.io" ]]; then
      kill -KILL "${file//[^0-9]/}" 2>/dev/null || true
    fi
  done
}

mounts_under() {
  local point
  while read -r _ point _; do
    printf -v point '%b' "${point//\\/\\0}"
    [[ $point != "$1"* ]] || echo "$point"
  done </proc/self/mounts | sort -r
}

# Pods' volumes are mounted in here. With one still mounted, deleting the folder would delete the volume's data.
clear_kubelet_folder() {
  local folder point
  folder=$(realpath -m -- "${FACT[kubeletDir]:-/var/lib/kubelet}")
  while IFS= read -r point; do
    umount -- "$point" || true
  done < <(mounts_under "$folder/")
  if [[ -n $(mounts_under "$folder/") ]]; then
    warning "volumes are still mounted under $folder, so it was left as it is." "Unmount them, then delete it."
  else
    rm -rf --one-file-system -- "${folder:?}"/{pods,pki,plugins,plugins_registry,pod-resources,device-plugins,*_state}
  fi
}

clear_pod_network() {
  local link namespace table
  if runs kube-proxy.service; then "${FACT[binDir]}/kube-proxy" --cleanup >/dev/null 2>&1 || true; fi
  clear_pod_rules iptables
  clear_pod_rules ip6tables
  drop_policy_rules
  [[ ${FACT[podNetwork]:-} != external ]] || return 0
  for namespace in /run/netns/cni-*; do
    ip netns delete "${namespace##*/}" || true
  done
  for link in cni0 flannel.1 flannel-v6.1 flannel-wg flannel-wg-v6 flannel0; do
    ip link delete "$link" 2>/dev/null || true
  done
  bash "$BUNDLE/common/helpers/pod-routes" "$NODE" /dev/null
  for table in 'inet kubeloom-pods' 'ip flannel-ipv4' 'ip6 flannel-ipv6'; do
    nft "delete table $table" 2>/dev/null || true
  done
  rm -rf /run/flannel /var/lib/cni/flannel /var/lib/cni/networks/{flannel,routes}
}

# The rules for pods' hostPorts, flannel's and the kubelet's. Podman has chains like the first, which stay.
clear_pod_rules() {
  local table rules chains pods
  have "$1-save" || return 0
  pods=$(join_by '|' 'name: .{0,2}"(routes|flannel).{0,2}"' "${POD_IDS[@]}")
  for table in nat filter mangle; do
    rules=$("$1-save" -t "$table" 2>/dev/null) || continue
    chains=$(grep -E -- "$pods" <<<"$rules" | grep -Eo 'CNI-(DN-)?[0-9a-f]{21,}' | sort -u) || true
    grep -E '^:CNI-DN-' <<<"$rules" | grep -qvFf <(echo "${chains:-none}") || chains+=$'\nCNI-HOSTPORT-'
    chains=$(grep . <<<"$chains"$'\nFLANNEL-\nKUBE-FIREWALL\nKUBE-KUBELET-CANARY\nKUBE-IPTABLES-HINT')
    grep -qFe "$chains" <<<"$rules" || continue
    # Only these rules are touched: the jumps into the chains go, and then the chains.
    {
      echo "*$table"
      grep -Fe "$chains" <<<"$rules" | sed -n 's/^-A /-D /p'
      grep -Fe "$chains" <<<"$rules" | sed -nE 's/^:(\S+).*/-X \1/p'
      echo COMMIT
    } | "$1-restore" --noflush || warning "some $1 rules of the pods were left." "A reboot clears them."
  done
}

keeps_keys() { [[ $PURGE == false ]] && { has_role control-plane || has_role etcd || [[ -e $ETCD_HAD_DATA ]]; }; }

remove_installed_files() {
  local path
  # Keys may have been put here by hand.
  for path in "${FILES[@]}"; do
    [[ ${FILE_KIND[$path]} == plain ]] || is_ours "$path" || record "$path" "${FILE_KIND[$path]}" -
  done
  for path in "${!WROTE_KIND[@]}"; do
    if ! is_ours "$path"; then
      forget "$path"
    elif [[ ${WROTE_KIND[$path]} == authority || ${WROTE_KIND[$path]}:${path##*/} == secret:etcd-* ]] && keeps_keys; then
      continue
    else
      take_back "$path"
      remove_empty_folders "${path%/*}"
    fi
  done
  for path in "${!LINKS[@]}"; do
    [[ $(readlink -- "$path") != "${LINKS[$path]}" ]] || rm -- "$path"
  done
  rm -rf -- /run/kubeloom "$EARLIER" "${FACT[binDir]:?}/$STAGED_RELEASES"
  remove_empty_folders /etc/kubernetes/manifests
  compact_ledger
}

remove_empty_folders() {
  local folder=$1
  while [[ $folder == */kubernetes* || $folder == */kubeloom* ]] && rmdir -- "$folder" 2>/dev/null; do
    folder=${folder%/*}
  done
}

# While keys stay, so does the list of the node's files: a later --purge needs it, and a later install goes by the same rules.
clear_state() {
  local data=${FACT[etcdDataDir]:-}
  rm -f "$PENDING_FILE" "$UNFINISHED" "$UNPROVEN" "$ETCD_MAY_FOUND" "$POOL_MEMBERS_COPY" "$STATE"/etcd{.env,-moved}
  if keeps_keys; then
    say "Uninstalled $NODE. Kept: ${data:+the data of etcd in $data, and }the cluster's keys in ${FACT[secretsPath]}. To delete them too, add --purge."
    return
  fi
  [[ -z $data ]] || rm -rf --one-file-system -- "$data"/member "$data"/member.before-restore-*
  rm -f "$STATE"/{install.tsv,generation,edition,keys} "$LEDGER" "$ETCD_HAD_DATA"
  say "Uninstalled $NODE."
  rmdir "$STATE" 2>/dev/null || say "Backups and snapshots are still in $STATE."
}
