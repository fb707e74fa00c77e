# shellcheck shell=bash
# --drain, --uncordon, --remove-node, --admit and --remove-member: run on one host, about another.

admin_kubectl() { run_kubectl "${FACT[binDir]}/kubectl" "${FACT[adminKubeconfig]}" "$@"; }

require_control_plane() {
  read_installed_node
  [[ -n ${FACT[adminKubeconfig]:-} ]] || fail "$NODE is not a control plane. Run --$ACTION on one."
}

# Kubernetes may know a node by another name than the description does.
kubernetes_name() {
  local name=''
  [[ ! -f $BUNDLE/nodes/$1/install.tsv ]] || name=$(fact_of "$BUNDLE/nodes/$1/install.tsv" nodeName)
  echo "${name:-${1,,}}"
}

# The annotation of a node that --for-update cordoned. It comes with the cordon, in one change.
HELD=kubeloom/cordoned-for-update

# cordon NODE true|null MARK
cordon() { admin_kubectl patch node --patch "{\"spec\": {\"unschedulable\": $2}, \"metadata\": {\"annotations\": {\"$HELD\": $3}}}" -- "$1"; }

# node_field KUBECONFIG NODE PATH
node_field() { run_kubectl "${FACT[binDir]}/kubectl" "$1" --request-timeout 5s get node --output "jsonpath={$3}" -- "$2"; }

is_held() {
  [[ -f ${FACT[kubeletKubeconfig]:-} ]] && ! api_refuses "${FACT[kubeletKubeconfig]}" &&
    [[ $(node_field "${FACT[kubeletKubeconfig]}" "${FACT[nodeName]}" ".spec.unschedulable}{.metadata.annotations.$HELD" 2>/dev/null) == truetrue ]]
}

drain_node() {
  local name is_cordoned
  require_control_plane
  name=$(kubernetes_name "$1")
  is_cordoned=$(node_field "${FACT[adminKubeconfig]}" "$name" .spec.unschedulable) || exit 1
  if [[ $FOR_UPDATE == false ]]; then
    quietly cordon "$name" true null
  elif [[ $is_cordoned != true ]]; then
    quietly cordon "$name" true '"true"'
  fi
  (evict_pods "$name") && return
  [[ $FOR_UPDATE == false ]] || uncordon_here "$name"
  exit 1
}

# A dead host never confirms that its pods are gone, and may still count as Ready. So pods that are well past their
# grace period are given up on.
evict_pods() {
  admin_kubectl drain --ignore-daemonsets --delete-emptydir-data --skip-wait-for-delete-timeout 30 \
    --timeout "${TIMEOUT}s" -- "$1" ||
    fail "$1 is not drained. Deal with the pods named above, and run this again. If it stays cordoned, this undoes that: bash install.sh $NODE --uncordon $1"
}

uncordon_node() {
  require_control_plane
  uncordon_here "$(kubernetes_name "$1")"
}

uncordon_here() {
  local name=$1 is_ours
  is_ours=$(node_field "${FACT[adminKubeconfig]}" "$name" ".metadata.annotations.$HELD") || exit 1
  if [[ $FOR_UPDATE == true && -z $is_ours ]]; then
    say "$name was not cordoned for the update, and stays as it is."
  else
    quietly cordon "$name" null null
    say "node/$name uncordoned"
  fi
}

remove_node() {
  local removed=$1
  read_installed_node
  [[ $removed != "$NODE" ]] || fail "a node cannot remove itself. Run this on a control plane that stays."
  [[ -n ${FACT[adminKubeconfig]:-} ]] || runs etcd.service || fail "$NODE runs neither a control plane nor etcd. Run --remove-node on a host that does."
  if [[ -n ${FACT[adminKubeconfig]:-} ]]; then delete_node "$(kubernetes_name "$removed")"; fi
  if runs etcd.service; then
    remove_etcd_member "$removed"
  else
    say "$NODE runs no etcd. If $removed did, run this also on an etcd host that stays."
  fi
  [[ $JSON == true ]] || say "If $removed's host still runs, clear it: bash install.sh $removed --uninstall --purge"
  [[ $JSON == true ]] || say "A copy of its keys works until they expire, or until 'kubeloom secrets rotate' replaces what signed them."
}

delete_node() {
  local found record='' why='removed with --remove-node' members=(--namespace kube-system configmap "$POOL_MEMBERS")
  [[ ! -f $POOL_MEMBERS_COPY ]] || record=$(admin_kubectl get "${members[@]}" --ignore-not-found --output "jsonpath={.data.$1}") || exit 1
  [[ -z $record ]] || why=$(left_pool "${record%% *}")
  found=$(admin_kubectl get node --ignore-not-found --output name -- "$1") || exit 1
  [[ -z $found ]] || evict_pods "$1"
  [[ -z $record ]] || quietly admin_kubectl patch "${members[@]}" --type merge --patch "{\"data\": {\"$1\": null}}" || exit 1
  # Its certificate stays valid, and would let it register again.
  set_removed "$1" "\"$why\""
  if [[ -n $found ]]; then admin_kubectl delete node -- "$1"; else say "Kubernetes has no node $1."; fi
}

# set_removed NODE JSON
set_removed() {
  [[ $1 =~ ^[a-z0-9.-]+$ ]] || usage_error "$1 is not the name of a node."
  admin_kubectl --namespace kube-system create configmap "$REMOVED_NODES" &>/dev/null || true
  quietly admin_kubectl --namespace kube-system patch configmap "$REMOVED_NODES" --type merge --patch "{\"data\": {\"$1\": $2}}" || exit 1
}

admit_node() {
  local name
  require_control_plane
  name=$(kubernetes_name "$1")
  set_removed "$name" null
  say "$name may register again, as long as the control planes' bundle does not list it in removedNodes."
}

remove_member() {
  read_installed_node
  runs etcd.service || fail "$NODE runs no etcd. Run --remove-member on a host that does."
  [[ $1 != "$NODE" ]] || fail "a member cannot remove itself. Run this on another etcd host."
  remove_etcd_member "$1"
}

remove_etcd_member() {
  local row id name peer output
  load_etcd_settings
  ask_etcd "$ETCD_PEER_URL" || fail "etcd on $NODE does not answer, so no member can be removed. See: bash install.sh $NODE --status"
  for row in "${ETCD_LIVE[@]}"; do
    read -r id name peer _ <<<"$row"
    [[ $name == "$1" || $peer == "${ETCD_PEERS[$1]:-}" ]] || continue
    # etcd refuses a removal that would cost its quorum, and any for some seconds after a member has connected.
    output=$(retry 15 etcd_control "${FACT[etcdEndpoint]}" member remove "$id" 2>&1) ||
      fail "etcd refuses to remove $1: ${output##*$'\n'}"
    say "removed the etcd member $1"
    return
  done
  say "etcd has no member $1."
}
