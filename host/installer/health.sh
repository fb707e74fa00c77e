# shellcheck shell=bash
# Is the node doing its job? Each probe prints one line, and fails if the answer is no.

UNPROVEN=$STATE/unproven # there from a change that is waited for until the node has been healthy
RESTART_SCHEDULED=5eb03494b6584870a536b337290809b3

# probe_unit UNIT, after read_unit_states
probe_unit() {
  local unit=$1 missing
  missing=$(missing_credentials "$unit")
  if [[ -z $missing ]] && keeps_exiting "$unit"; then
    echo "failing, and was started again $(count "${UNIT_STATE[$unit NRestarts]}" time): $(dying_words "$unit")"
  elif unit_is "$unit" ActiveState active && unit_is "$unit" Job '' 0; then
    if unit_is "$unit" SubState exited; then echo "done"; else echo "running"; fi
    return
  elif [[ -n $missing ]]; then
    echo "waits for $missing"
  elif unit_is "$unit" ActiveState inactive && unit_is "$unit" Job '' 0; then
    echo "stopped"
    unit_is "$unit" Type oneshot && unit_is "$unit" Result success && return
  elif unit_is "$unit" ActiveState inactive; then
    echo "waits for other units to start"
  elif unit_is "$unit" ActiveState failed || unit_is "$unit" SubState auto-restart auto-restart-queued; then
    echo "failing: $(last_words "$unit")"
  else
    echo "starting: $(last_words "$unit")"
  fi
  return 1
}

# Between two crashes, a service is starting, or has just started.
keeps_exiting() {
  local now started=${UNIT_STATE[$1 ActiveEnterTimestampMonotonic]:-0} restarts=${UNIT_STATE[$1 NRestarts]:-0}
  unit_is "$1" ActiveState activating && ((restarts > 0)) && return
  read -r now _ </proc/uptime
  [[ $ACTION == status ]] && unit_is "$1" ActiveState active && ((restarts > 1 && ${now%.*} - started / 1000000 < 10))
}

# What the service said before systemd last had to start it again.
dying_words() {
  local id line=''
  id=$(journalctl --quiet --boot --lines 1 --output cat --output-fields INVOCATION_ID "UNIT=$1" "MESSAGE_ID=$RESTART_SCHEDULED") || true
  [[ -z $id ]] || line=$(journalctl --quiet --lines 1 --output cat "_SYSTEMD_INVOCATION_ID=$id") || true
  if [[ -n $line ]]; then echo "${line:0:400}"; else last_words "$1"; fi
}

# What the service itself said last, without systemd's remarks on it.
last_words() {
  local line
  line=$(journalctl --quiet --boot --lines 1 --output cat "_SYSTEMD_UNIT=$1" 2>/dev/null) || true
  line=${line:-see journalctl -u $1}
  echo "${line:0:400}"
}

probe_etcd() {
  if ! etcd_has_data "${FACT[etcdDataDir]}" && [[ -e $ETCD_HAD_DATA ]]; then
    echo "has lost its data. $(etcd_data_loss_remedy)"
  elif etcd_is_healthy "${FACT[etcdEndpoint]}"; then
    echo "healthy"
    return
  else
    echo "not healthy: it is down, or has no quorum"
  fi
  return 1
}

# ask_api KUBECONFIG ARGUMENT...: prints the answer, or the last line of the error.
ask_api() {
  local output
  if output=$(run_kubectl "${FACT[binDir]}/kubectl" "$1" --request-timeout 5s "${@:2}" 2>&1); then
    echo "${output##*$'\n'}"
  else
    output=${output##*$'\n'}
    echo "${output:0:300}"
    return 1
  fi
}

probe_apiserver() {
  local answer
  if answer=$(ask_api "${FACT[adminKubeconfig]}" --server "${FACT[localApiEndpoint]}" get --raw /readyz); then
    echo "ready"
  else
    echo "not ready: $answer"
    return 1
  fi
}

probe_node() {
  local answer version ready reason
  local template='{.status.nodeInfo.kubeletVersion} {range .status.conditions[?(@.type=="Ready")]}{.status} {.message}{end}'
  if ! answer=$(ask_api "${FACT[kubeletKubeconfig]}" get node "${FACT[nodeName]:-$NODE}" --output "jsonpath=$template"); then
    [[ $answer != *'(NotFound)'* ]] || answer+=". If it was removed, a control plane takes it back with --admit."
    echo "has not joined: $answer"
    return 1
  fi
  read -r version ready reason <<<"$answer"
  if [[ $("${FACT[binDir]}/kubelet" --version 2>/dev/null || echo "$version") != *"$version" ]]; then
    echo "has joined, but still reports the kubelet $version"
    return 1
  elif [[ $ready == True ]]; then
    echo "has joined the cluster, and is Ready"
  else
    echo "has joined the cluster, but is not Ready: $reason"
    # An external pod network is installed through the API, after the nodes.
    [[ ${FACT[podNetwork]:-} == external && $reason == *NetworkPluginNotReady* ]]
  fi
}

# probe LABEL COMMAND...
probe() {
  local line healthy=true
  line=$("${@:2}") || healthy=false
  emit probe name "$1" healthy! "$healthy" message "$line" || printf '  %-34s %s\n' "$1" "$line"
  "$healthy"
}

# Prints every probe's line, and fails if any did.
probe_all() {
  local unit status=0
  read_unit_states "${UNITS[@]}"
  for unit in "${UNITS[@]}"; do
    if [[ $unit == *.service ]] && in_phase "$unit"; then probe "$unit" probe_unit "$unit" || status=1; fi
  done
  if runs etcd.service; then probe "etcd" probe_etcd || status=1; fi
  if runs kube-apiserver.service && in_phase kube-apiserver.service && [[ -n ${FACT[adminKubeconfig]:-} ]]; then
    probe "API" probe_apiserver || status=1
  fi
  if runs kubelet.service && in_phase kubelet.service && [[ -n ${FACT[kubeletKubeconfig]:-} ]]; then
    probe "node ${FACT[nodeName]:-$NODE}" probe_node || status=1
  fi
  return "$status"
}

# Cheap enough to ask over and over while the services start, which the probes are not.
services_are_starting() {
  local unit
  read_unit_states "${UNITS[@]}"
  for unit in "${UNITS[@]}"; do
    if [[ $unit == *.service ]] && in_phase "$unit" && unit_is "$unit" ActiveState activating deactivating; then return 0; fi
  done
  return 1
}

# Later services may exit only because they wait for an earlier one, so their restarts count from when that runs.
declare -A RESTARTS_BEFORE=()
first_failing_unit_loops() {
  local unit restarts
  for unit in "${UNITS[@]}"; do
    if [[ $unit != *.service ]] || ! unit_is "$unit" ActiveState activating; then continue; fi
    restarts=${UNIT_STATE[$unit NRestarts]:-0}
    ((restarts - ${RESTARTS_BEFORE[$unit]:=$restarts} >= 4))
    return
  done
  return 1
}

show_journals() {
  local unit lines
  read_unit_states "${UNITS[@]}"
  for unit in "${UNITS[@]}"; do
    if [[ $unit != *.service ]] || ! in_phase "$unit"; then continue; fi
    unit_is "$unit" ActiveState activating failed || [[ ${UNIT_STATE[$unit NRestarts]:-0} -gt ${RESTARTS_BEFORE[$unit]:-999} ]] || continue
    lines=$(journalctl --quiet --boot --lines 8 --output cat "_SYSTEMD_UNIT=$unit" | cut -c1-400) || true
    emit journal unit "$unit" lines "$lines" || printf '%s said:\n%s\n' "$unit" "$lines" >&2
    return
  done
}

# stays_up SECONDS. A service that crashes just after it starts looks well for a moment, so each must have run that long.
stays_up() {
  local unit now newest=0 started before
  before=$(systemctl show -p InvocationID -- "${UNITS[@]}")
  read_unit_states "${UNITS[@]}"
  for unit in "${UNITS[@]}"; do
    started=$((${UNIT_STATE[$unit ActiveEnterTimestampMonotonic]:-0} / 1000000))
    if [[ $unit == *.service ]] && unit_is "$unit" SubState running && ((started > newest)); then newest=$started; fi
  done
  read -r now _ </proc/uptime
  now=$((newest + $1 - ${now%.*}))
  ((now <= 0)) || sleep $((now < $1 ? now : $1))
  ! services_are_starting && [[ $before == "$(systemctl show -p InvocationID -- "${UNITS[@]}")" ]]
}

# pause_in_wait START ROUND. Most hosts are up within half a minute. One that is not may be slow, and needs its processor for the services.
pause_in_wait() { if ((SECONDS - $1 < 30)); then sleep 0.5; else rest 1 "$2"; fi; }

wait_until_healthy() {
  local start=$SECONDS deadline=$((SECONDS + TIMEOUT)) report began
  say "waiting for $NODE to be healthy"
  while true; do
    while began=$SECONDS && ((SECONDS < deadline)) && services_are_starting; do
      if [[ -d $EARLIER ]] && first_failing_unit_loops; then deadline=$SECONDS; fi
      pause_in_wait "$start" "$began"
    done
    # A machine on which the probes are slow is slow to crash too.
    if report=$(probe_all) && stays_up $((3 + SECONDS - began)); then break; fi
    if ((SECONDS >= deadline)); then
      printf '%s\n' "$report" >&2
      show_journals
      fail "$NODE is not healthy after $((SECONDS - start)) seconds. Go no further with other hosts until it is."
    fi
    pause_in_wait "$start" "$began"
  done
  rm -f "$UNPROVEN"
  say "$NODE is healthy."
}
