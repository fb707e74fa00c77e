# shellcheck shell=bash disable=SC2034
# Is this bundle the right one for a host that is already part of a cluster? It is held against what the host runs.

# What a plan must know of this host, beyond its files.
declare -A TAKES=([upgrade]=false [drain]=false)

check_bundle() {
  check_same_node
  check_generation
  check_authorities
  check_keys
  ((PROBLEMS > 0)) || check_needs
  check_handovers
  [[ $FORCE == true ]] || check_fixed_facts
}

check_same_node() {
  local installed
  [[ -f $STATE/install.tsv ]] || return 0
  installed=$(fact_of "$STATE/install.tsv" node)
  [[ $installed == "$NODE" ]] || problem "this host is installed as $installed, not $NODE." \
    "To rename it, remove $installed from the cluster, and first run: bash install.sh $installed --uninstall --purge"
}

# fact_of INSTALL_TSV KEY
fact_of() { grep -Em1 "^(fact|fixed)"$'\t'"$2"$'\t' "$1" | cut -f3 || true; }

check_generation() {
  local installed generation edition
  installed=$(installed_generation)
  [[ -n ${LOCK[generation]:-} && $ALLOW_OLDER == false ]] || return 0
  if [[ ${LOCK[generation]} -lt $installed ]]; then
    problem "this bundle is generation ${LOCK[generation]}, older than generation $installed, which this host runs." \
      "Fetch the newest bundle. To go back on purpose, add --allow-older."
  elif [[ -f $STATE/edition ]] && read -r generation edition <"$STATE/edition" &&
    [[ -n $edition && ${LOCK[edition-$generation]:-$edition} != "$edition" ]]; then
    problem "this host runs another bundle's generation $generation, whose changes this bundle would undo." \
      "Fetch that bundle, make your change to it, and render again. To undo its changes on purpose, add --allow-older."
  fi
}

check_fixed_facts() {
  local fact installed
  [[ -f $STATE/install.tsv && $(fact_of "$STATE/install.tsv" node) == "$NODE" ]] || return 0
  for fact in "${!FIXED[@]}"; do
    installed=$(fact_of "$STATE/install.tsv" "$fact")
    [[ ${installed:--} == - || ${FIXED[$fact]} == - || ${FIXED[$fact]} == "$installed" ]] ||
      problem "this host runs with the $fact $installed, which cannot change to ${FIXED[$fact]}." \
        "Keep it, or begin anew with --uninstall --purge. If you have moved by hand all that depends on it, add --force."
  done
}

version_of() { [[ $("$1" --version 2>/dev/null) =~ [0-9]+\.[0-9]+\.[0-9]+ ]] && echo "${BASH_REMATCH[0]}"; }

check_handovers() {
  local row path versions care alike folder old running oldest fits
  [[ -f $STATE/install.tsv ]] || return 0
  folder=$(fact_of "$STATE/install.tsv" binDir)
  for row in "${HANDOVERS[@]}"; do
    IFS=$'\t' read -r path versions care alike <<<"$row"
    old=$folder/${path##*/}
    if [[ ${WROTE_KIND[$old]:-gone} == gone ]] || ! contains "$path" "${BINARIES_TO_WRITE[@]}"; then continue; fi
    running=$(version_of "$old") || continue
    [[ $running. == "$alike".* ]] || TAKES[$care]=true
    fits=$FORCE
    for oldest in $versions; do
      if [[ ${running%.*} == "${oldest%.*}" ]] && is_at_least "$running" "$oldest"; then fits=true; fi
    done
    [[ $fits == true ]] || problem "this host runs ${path##*/} $running, from which it cannot go to ${BINARY_VERSION[$path]}." \
      "That takes one of these or a later patch: $versions. Install each release in turn. To go back and restore a snapshot, add --force."
  done
}

# A control plane's phases see to its own kubelet, and an upgrade checks all hosts before any API server is new.
check_kubelet_skew() {
  local kubelet=${FACT[binDir]}/kubelet pattern='"gitVersion": *"v([0-9]+\.[0-9]+)\.'
  [[ $ACTION == install && $FORCE == false ]] && ! runs kube-apiserver.service || return 0
  contains "$kubelet" "${BINARIES_TO_WRITE[@]}" && [[ $(ask_api_anonymously /version) =~ $pattern ]] || return 0
  local api=${BASH_REMATCH[1]} wanted=${BINARY_VERSION[$kubelet]#v}
  is_at_least "$api.999" "$wanted" ||
    problem "the API runs Kubernetes $api, and no kubelet may be newer, as $wanted is." "Upgrade the control planes first."
}

ask_api_anonymously() {
  local ca
  ca=$(newest_copy "${FACT[secretsPath]}/ca.crt")
  [[ -n ${FACT[apiEndpoint]:-} && -f $ca ]] &&
    curl --silent --noproxy '*' --globoff --max-time 2 --cacert "$ca" --url "${FACT[apiEndpoint]}$1"
}
