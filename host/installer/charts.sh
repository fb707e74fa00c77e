# shellcheck shell=bash disable=SC2016 # the $ in templates is Go's
# Whether the charts are installed and work, and whether NetworkPolicies are enforced.

CHART_TABLE=/etc/kubernetes/charts/charts.tsv

chart_names() { awk '$1 == "chart" { print $2 }' "$CHART_TABLE"; }

charts_were_tried() {
  local name
  for name in $(chart_names) "$CHART_REMOVALS"; do [[ -f $CHART_STATES/$name ]] || return; done
}

# A line for each that fails.
chart_failures() {
  local name
  for name in $(chart_names); do
    [[ ! -s $CHART_STATES/$name ]] || echo "The chart $name $(<"$CHART_STATES/$name")"
  done
  [[ ! -s $CHART_STATES/$CHART_REMOVALS ]] || echo "A chart has left the description, and $(<"$CHART_STATES/$CHART_REMOVALS")"
}

# --charts. A chart that fails stops nothing, so it is only warned of.
wait_for_charts() {
  local line
  read_installed_node
  runs kube-charts.service || return 0
  if ! charts_were_tried; then
    say "waiting for the charts"
    retry "$TIMEOUT" charts_were_tried || warning "not every chart is installed yet." "The control planes go on with them."
  fi
  while read -r line; do warning "$line" "The control planes keep trying, and 'kubeloom status' shows how it goes."; done < <(chart_failures)
}

# unready_workloads KUBECTL_ARGUMENT...: a line for each, of its release, namespace, name, and its pods that are ready and wanted.
unready_workloads() {
  local template='{{range .items}}{{with .metadata}}{{or (and .annotations (index .annotations "meta.helm.sh/release-name")) "-"}} {{.namespace}} {{.name}} {{end}}'
  template+='{{or .status.readyReplicas .status.numberReady 0}} {{or .spec.replicas .status.desiredNumberScheduled 0}} {{or .status.replicas 0}}{{"\n"}}{{end}}'
  # In a rollout that is stuck, the old pods are ready and the new ones come on top.
  admin_kubectl get --request-timeout 5s --output "go-template=$template" "$@" 2>/dev/null |
    awk '$6 > $5 { $5 = $6 } $4 < $5 { print $1, $2, $3, $4, $5 }' || true
}

# why_unready NAMESPACE NAME READY WANTED
why_unready() {
  local states
  states=$(admin_kubectl --namespace "$1" --request-timeout 5s get pods --no-headers 2>/dev/null |
    awk -v start="$2-" 'index($1, start) == 1 { split($2, ready, "/"); if (ready[1] != ready[2]) print $3 }' | sort -u | xargs) || true
  echo "$3 of $4 pods of $2 are ready${states:+ ($states)}. See: kubectl -n $1 describe pods"
}

find_chart_problems() {
  local line name rest names
  while read -r line; do finding "$line" addon-failing; done < <(chart_failures)
  mapfile -t names < <(chart_names)
  for name in "${names[@]}"; do
    [[ -f $CHART_STATES/$name ]] || finding "The chart $name is not installed yet. See: journalctl -u kube-charts" addon-failing
  done
  ((${#names[@]} > 0)) || return 0
  while read -ra rest; do
    if contains "${rest[0]}" "${names[@]}"; then finding "In the chart ${rest[0]}, $(why_unready "${rest[@]:1}")" addon-failing; fi
  done < <(unready_workloads deployments,daemonsets,statefulsets --all-namespaces --selector app.kubernetes.io/managed-by=Helm)
}

# Its pods run and look well on a kernel that cannot hand them a packet.
find_policy_problems() {
  local rest
  if [[ ${FACT[policyEnforcer]} == kubeloom ]] && ! has_module nft_queue; then
    finding "NetworkPolicies are not enforced on $NODE, whose kernel lacks nft_queue. Install its modules, or a distribution's kernel." policy-unenforced
  fi
  [[ -n ${FACT[adminKubeconfig]:-} ]] || return 0
  case ${FACT[policyEnforcer]} in
    kubeloom)
      read -ra rest < <(unready_workloads daemonsets --namespace kube-system --field-selector metadata.name=kube-network-policies) || return 0
      finding "NetworkPolicies are not enforced everywhere: $(why_unready "${rest[@]:1}")" policy-unenforced
      ;;
    nobody)
      [[ -z $(admin_kubectl get networkpolicies --all-namespaces --request-timeout 5s --output name 2>/dev/null) ]] ||
        finding "The cluster has NetworkPolicies, and nothing enforces them. Set addons.networkPolicy.enable, or enforcedByOthers." policy-unenforced
      ;;
  esac
}

# kube-network-policies leaves its rules when it is stopped, and with nobody on its queue they drop all that a policy selects.
# Its pod may outlast this run.
drop_policy_rules() {
  local table='inet kube-network-policies' queue=107
  [[ $(nft list table "$table" 2>/dev/null) == *queue*" $queue"* ]] || return 0
  systemd-run --quiet --collect --unit kube-policy-cleanup --property RuntimeMaxSec=1h bash -c \
    "while grep -qs '^ *$queue ' /proc/net/netfilter/nfnetlink_queue; do sleep 1; done; nft delete table $table" || true
}
