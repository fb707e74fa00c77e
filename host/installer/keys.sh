# shellcheck shell=bash
# The host's keys: are they this cluster's, are they those that the bundle was rendered with, and which must leave?

KEYS_TO_KEEP=() # the bundle no longer wants them here, and they may be the last copy

brings_keys() { [[ -d $BUNDLE/secrets/nodes/$NODE ]]; }

check_authorities() {
  local path name foreign=()
  for path in "${FILES[@]}"; do
    [[ ${FILE_KIND[$path]} == authority && -f $path ]] || continue
    name=${path##*/}
    name=${name%.*}
    if ! contains "$name" "${foreign[@]}" "${REPLACED_AUTHORITIES[@]}" && differs_from_bundle "$path" && ! is_superseded "$path"; then
      foreign+=("$name")
    fi
  done
  ((${#foreign[@]} == 0)) || problem "this host has other keys than the bundle (${foreign[*]}): the bundle is another cluster's, its secrets/ was made anew, or the host missed a round of a rotation." \
    "Use the cluster's own secrets/, which 'kubeloom secrets recover' can rebuild. To replace the host's, and so void all that they signed or encrypted, add: ${foreign[*]/#/--replace-authority }"
}

# A round of a rotation names the files of the round before it.
is_superseded() { [[ -n ${LOCK[supersedes-${HASH[$1]}]:-} ]]; }

fingerprint_of() { { openssl x509 -in "$1" -outform der 2>/dev/null || true; } | sha256sum | cut -c-64; }

# A bundle without its keys still names its CAs in the lock.
differs_from_bundle() {
  local path=$1
  if [[ -f ${FILE_SOURCE[$path]} ]]; then
    contains "$path" "${FILES_TO_WRITE[@]}"
  elif [[ $path == *.crt && -n ${LOCK[generation]:-} ]]; then
    [[ -z ${LOCK[trusts-$(fingerprint_of "$path")]:-} ]]
  else
    return 1
  fi
}

# The keys as this run would leave them must be those that the bundle was rendered with. A host that has none yet waits.
check_keys() {
  local path hash hashes=() digest
  ((${#RENDERED_KEYS[@]} > 0)) || return 0
  for path in "${FILES[@]}"; do
    [[ ${FILE_KIND[$path]} != plain ]] || continue
    hash=${HASH[${FILE_SOURCE[$path]}]:-${HASH[$path]:-}}
    [[ -z $hash ]] || contains "${FILE_SOURCE[$path]#"$BUNDLE/secrets/nodes/$NODE/"}" "${RENDERED_KEYS[@]}" || hashes+=("$hash")
  done
  ((${#hashes[@]} > 0)) || return 0
  digest=$(printf '%s\n' "${hashes[@]}" | sort -u | sha256sum)
  if [[ ${RENDERED_KEYS[0]} == - ]]; then
    problem "this bundle needs other keys for $NODE, and was rendered without making them." \
      "Where the cluster's keys are, render it without --no-secrets."
  elif [[ ${digest:0:32} == "${RENDERED_KEYS[0]}" ]]; then
    return
  elif brings_keys; then
    problem "the keys that came for $NODE are not those that this bundle was rendered with." \
      "Fetch the secrets/ that belongs to it, or render it again with these."
  elif [[ ! -f $STATE/keys || $(<"$STATE/keys") != "${RENDERED_KEYS[0]}" ]]; then
    problem "this bundle was rendered with other keys than $NODE has, and they did not come with it." \
      "Put secrets/ back into the bundle, or name its folder: --secrets DIR for pack.sh, -e secrets=DIR for a playbook."
  fi
}

# A service that is new may wait for its keys. One that runs must not be stopped for that.
check_needs() {
  local row path
  for row in "${NEEDS[@]}"; do
    path=${row#*$'\t'}
    if [[ ${path%/*} == "${FACT[secretsPath]}" && -n ${FILE_KIND[$path]:-} && ! -f $(newest_copy "$path") && -f $UNIT_DIR/${row%%$'\t'*} ]] &&
      systemctl -q is-active -- "${row%%$'\t'*}"; then
      problem "${row%%$'\t'*} would stop, and wait for $path." "Render the bundle with its keys, and ship those too, or put that file in place first."
    fi
  done
}

# plan_key_removal PATH, for a key that the bundle no longer lists.
plan_key_removal() {
  # The description may now name it as a file of the host's own.
  ! grep -rqF -- "$1" "$BUNDLE/nodes/$NODE" || return 0
  # Keys that come show that the operator has the authorities, and can issue the others again.
  if brings_keys || [[ ${WROTE_KIND[$1]} == secret && -n ${RENDERED_KEYS[0]:-} ]]; then
    FILES_TO_REMOVE+=("$1")
  elif [[ -e $1 && $1 != *.crt && $1 != *.pub ]]; then
    KEYS_TO_KEEP+=("$1")
  fi
}

# One that someone replaced, or that belongs to replaced authorities, is not in the bundle.
save_last_copy() {
  local hash
  [[ -f $1 ]] || return 0
  hash=$(sha256sum <"$1")
  if [[ ${hash%% *} != "${WROTE_MARK[$1]}" ]] || [[ ${WROTE_KIND[$1]} == authority && -n ${REPLACED_AUTHORITIES[*]} ]]; then
    back_up "$1" "$BACKUPS/$STARTED_AT"
  fi
}

forget_kubelet_certificate() {
  local path
  runs kubelet.service || return 0
  for path in "${FACT[secretsPath]}"/{kubelet,ca}.crt; do
    if contains "$path" "${FILES_TO_WRITE[@]}"; then forget_kubelets_own "${FACT[kubeletDir]}"; fi
  done
}

report_keys() {
  local path
  ((${#KEYS_TO_KEEP[@]} == 0)) || warning "$NODE should no longer hold ${KEYS_TO_KEEP[*]}, but nothing shows that there is another copy." \
    "Install a bundle that comes with its keys, and they are removed."
  ! brings_keys || return 0
  for path in "${FILES[@]}"; do
    [[ ${FILE_KIND[$path]} != plain && ! -e $path ]] || continue
    warning "this bundle has no keys for $NODE. Its services start when the keys arrive." \
      "In the bundle's folder, 'kubeloom render cluster.yaml -o .' adds them. If they are kept elsewhere, give pack.sh --secrets DIR. Then ship it, and run this again."
    return
  done
}
