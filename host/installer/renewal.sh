# shellcheck shell=bash disable=SC2034
# The host renews its own certificates, so the bundle's may be older than its own. And --heal, for those that have expired.

declare -A RENEWED=() # certificates and keys that stay, though the bundle has others

# All that a certificate says but its key and its dates.
meaning_of() { openssl x509 -noout -subject -issuer -ext extendedKeyUsage,authorityKeyIdentifier,subjectAltName -in "$1" 2>/dev/null; }

# is_fresh_beside OURS THEIRS. A pool's member is offered new ones each time, and takes them only if it has failed to renew.
is_fresh_beside() {
  if [[ -z ${FACT[pool]:-} ]]; then
    (($(start_of "$1") > $(start_of "$2")))
  else
    openssl x509 -noout -checkend $((($(end_of "$2") - $(date +%s)) / 4)) -in "$1" &>/dev/null
  fi
}

find_renewed() {
  local path source
  have openssl || return 0
  for path in "${FILES[@]}"; do
    source=${FILE_SOURCE[$path]}
    if is_issued_certificate "$path" && [[ -f $path && -f $source && ${HASH[$source]} != "${HASH[$path]}" ]] &&
      is_fresh_beside "$path" "$source" && is_valid_now "$path" &&
      [[ $(meaning_of "$path") == "$(meaning_of "$source")" ]] && is_pair "$path" "${path%.crt}.key"; then
      RENEWED[$path]=true RENEWED[${path%.crt}.key]=true
    fi
  done
}

is_issued_certificate() { [[ ${FILE_KIND[$1]} == secret && ${1%/*} == "${FACT[secretsPath]}" && $1 == *.crt && -n ${FILE_KIND[${1%.crt}.key]:-} ]]; }

# The certificates that the bundle replaces and that have expired, or come from a wrong clock, each with its key.
expired_files() {
  local path
  for path in "${FILES_TO_WRITE[@]}"; do
    if is_issued_certificate "$path" && [[ -f $path ]] && ! is_valid_now "$path"; then
      printf '%s\n' "${path%.crt}.key" "$path"
    fi
  done
}

# It changes nothing else and waits for nobody, so all hosts can do it at once. The path units restart the services.
heal_node() {
  read_bundled_node
  take_lock
  read_ledger
  plan_files
  check_same_node
  check_authorities
  mapfile -t FILES_TO_WRITE < <(expired_files)
  FILES_TO_CHMOD=()
  check_clock
  stop_on_problems
  forget_kubelet_certificate
  write_files
  say "$NODE: replaced $(count $((${#FILES_TO_WRITE[@]} / 2)) 'expired certificate')."
}
