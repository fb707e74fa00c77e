# shellcheck shell=bash disable=SC2016 # the $ in templates is Go's
# --settle: between the rounds of a rotation, brings what lives in the cluster up to the keys that the hosts have.

settle() {
  require_control_plane
  "settle_$1"
}

token_secrets() {
  admin_kubectl get secrets --all-namespaces --field-selector type=kubernetes.io/service-account-token \
    --output 'go-template={{range .items}}{{.metadata.namespace}}/{{.metadata.name}} {{end}}'
}

keys_mark() { { cat "${FACT[secretsPath]}"/{ca.crt,service-account.pub} 2>/dev/null || true; } | sha256sum | cut -c-8; }

# The controller manager signs a token anew when it is gone. That voids the one before, so a second run leaves it.
settle_tokens() {
  local secrets secret mark
  secrets=$(token_secrets) || exit 1
  mark=$(keys_mark)
  for secret in $secrets; do
    [[ $(admin_kubectl --namespace "${secret%/*}" get secret "${secret#*/}" --output 'jsonpath={.metadata.annotations.kubeloom/signed-for}') == "$mark" ]] ||
      quietly admin_kubectl --namespace "${secret%/*}" patch secret "${secret#*/}" --type merge \
        --patch "{\"data\": {\"token\": null}, \"metadata\": {\"annotations\": {\"kubeloom/signed-for\": \"$mark\"}}}" || exit 1
    retry "$TIMEOUT" has_token "$secret" || fail "the controller manager does not give the Secret $secret a new token."
    warning "the Secret $secret has a new token." "Whoever uses it outside the cluster must fetch it again."
  done
}

has_token() { [[ $(admin_kubectl --namespace "${1%/*}" get secret "${1#*/}" --output 'go-template={{if .data.token}}yes{{end}}') == yes ]]; }

# The API server stores an object anew if it was read with another key than the first, even where nothing changes.
settle_secrets() {
  local names errors stub='{{range .items}}{"apiVersion": "v1", "kind": "Secret", "metadata": '
  stub+='{"namespace": "{{.metadata.namespace}}", "name": "{{.metadata.name}}"}}{{"\n"}}{{end}}'
  names=$(admin_kubectl get secrets --all-namespaces --output "go-template=$stub") || exit 1
  if [[ -n $names ]] && errors=$({ admin_kubectl patch --type merge --patch '{}' --filename - <<<"$names" >/dev/null || true; } 2>&1 |
    grep -Ev '\(NotFound\)|^Warning'); then
    fail "not every Secret was written again: ${errors##*$'\n'}"
  fi
  say "wrote $(count "$(grep -c . <<<"$names" || true)" Secret) again."
}

# The API servers only ever add CAs to this list, by which controllers and aggregated servers admit clients.
settle_trust() {
  local list=(--namespace kube-system configmap extension-apiserver-authentication)
  quietly admin_kubectl delete --ignore-not-found --wait=false "${list[@]}" || exit 1
  retry "$TIMEOUT" admin_kubectl get "${list[@]}" &>/dev/null || fail "the API servers do not list their CAs again."
}

# --- Pods

# Only while there are two does it matter.
namespaces_have_our_ca() {
  local theirs
  (($(grep -cs 'BEGIN CERTIFICATE' "${FACT[secretsPath]}/ca.crt") + 0 > 1)) || return 0
  theirs=$(admin_kubectl get configmaps --all-namespaces --field-selector metadata.name=kube-root-ca.crt \
    --output 'go-template={{range .items}}{{urlquery (index .data "ca.crt")}}{{"\n"}}{{end}}' | sort -u) || return
  theirs=${theirs//+/ }
  [[ $(printf '%b' "${theirs//%/\\x}") == "$(<"${FACT[secretsPath]}/ca.crt")" ]]
}

# A line for each pod that runs or will: its name, its controller, when it was made, its state, and what it mounts.
list_pods() {
  local line='{{range .items}}{{.metadata.namespace}}/{{.metadata.name}} '
  line+='-{{range .metadata.ownerReferences}}{{if .controller}}{{.uid}}{{end}}{{end}} {{.metadata.creationTimestamp}} '
  line+='-{{if .metadata.deletionTimestamp}}leaving{{else}}{{range .status.conditions}}{{if eq .type "Ready"}}{{.status}}{{end}}{{end}}{{end}} '
  line+='{{$space := .metadata.namespace}}{{range .spec.volumes}}{{with .secret}}{{$space}}/{{urlquery .secretName}} {{end}}'
  line+='{{with .configMap}}{{if eq .name "kube-root-ca.crt"}}keys {{end}}{{end}}'
  line+='{{with .projected}}{{range .sources}}{{if .serviceAccountToken}}keys {{end}}{{end}}{{end}}{{end}}{{"\n"}}{{end}}'
  admin_kubectl get pods --all-namespaces --field-selector 'status.phase!=Succeeded,status.phase!=Failed' --output "go-template=$line"
}

# survey_pods SINCE TOKEN_SECRET...: sets STALE to "CONTROLLER POD STATE" for those from before, and BUSY for each controller
# that has a pod coming or going.
survey_pods() {
  local pods pod owner made state mounts mount
  pods=$(list_pods) || exit 1
  STALE=() BUSY=()
  while read -r pod owner made state mounts; do
    [[ -n $pod ]] || continue
    if [[ $state == -leaving || ($made > $1 && $state != -True) ]]; then BUSY[$owner]=true; fi
    [[ ! $made > $1 ]] || continue
    for mount in $mounts; do
      if contains "$mount" keys "${@:2}"; then STALE+=("$owner $pod $state") && break; fi
    done
  done <<<"$pods"
}

# The API refuses an eviction that a disruption budget does not allow.
evict() {
  admin_kubectl create --raw "/api/v1/namespaces/${1%/*}/pods/${1#*/}/eviction" --filename - \
    <<<"{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"${1#*/}\"}}" 2>&1
}

# Of each controller's pods one goes at a time, and only when it has been calm for two looks: a successor takes a moment to show.
# One that is not ready serves nobody, and need not wait.
settle_pods() {
  local mark since secrets entry owner pod state said why='' loose=() deadline=$((SECONDS + TIMEOUT))
  local -A BUSY=() calm_before=() calm=()
  retry "$TIMEOUT" namespaces_have_our_ca || fail "the controller manager does not give every namespace this host's ca.crt."
  # Its age is by the API's clock, and outlasts a run that is cut short.
  mark=kubeloom-rotation-$(keys_mark)
  admin_kubectl --namespace kube-system create configmap "$mark" &>/dev/null || true
  since=$(admin_kubectl --namespace kube-system get configmap "$mark" --output 'jsonpath={.metadata.creationTimestamp}') || exit 1
  said=$(token_secrets) || exit 1
  read -ra secrets <<<"$said"
  while survey_pods "$since" "${secrets[@]}" && ((${#STALE[@]} > 0)); do
    calm=() loose=()
    for entry in "${STALE[@]}"; do
      read -r owner pod state <<<"$entry"
      if [[ $owner == - ]]; then
        loose+=("$pod")
      elif [[ -n ${BUSY[$owner]:-} && $state =~ ^-(True|leaving)$ ]]; then
        why="$pod waits for another pod of its controller to go, or to be ready"
      elif [[ -z ${calm_before[$owner]:-} && $state == -True ]]; then
        calm[$owner]=true
      elif said=$(evict "$pod"); then
        say "restarting $pod"
        BUSY[$owner]=true deadline=$((SECONDS + TIMEOUT))
      else
        why="$pod cannot be evicted: $said"
      fi
    done
    ((${#loose[@]} == 0)) || fail "no controller would bring these pods back: ${loose[*]}. Delete them, or make them anew, and run this again."
    ((SECONDS < deadline)) || fail "not every pod was restarted. $why"
    calm_before=()
    for owner in "${!calm[@]}"; do calm_before[$owner]=true; done
    sleep 1
  done
  quietly admin_kubectl --namespace kube-system delete configmap "$mark"
  say "no pod is left from before."
}
