# shellcheck shell=bash
# The node's files: what differs from the bundle, writing it, and removing what the bundle no longer holds.

FILES_TO_WRITE=() FILES_TO_CHMOD=() FILES_TO_REMOVE=()
declare -A HASH=() ACCESS=() # by path, in the bundle or on the host

plan_files() {
  local path source
  survey_files
  find_renewed
  for path in "${FILES[@]}"; do
    source=${FILE_SOURCE[$path]}
    if [[ -d $path ]]; then
      problem "$path is a folder, where the bundle has a file." "Move it away."
    elif [[ ! -f $source && ${FILE_KIND[$path]} == plain ]]; then
      problem "the bundle lacks ${source#"$BUNDLE"/}." "Copy it to this host again. README.md has the command."
    elif [[ -f $source && ${HASH[$source]} != "${HASH[$path]:-}" && -z ${RENEWED[$path]:-} ]]; then
      FILES_TO_WRITE+=("$path")
    elif [[ -f $path && ${ACCESS[$path]} != "${FILE_MODE[$path]#0} ${FILE_OWNER[$path]}:${FILE_OWNER[$path]}" ]]; then
      FILES_TO_CHMOD+=("$path")
    fi
  done
  plan_removals
}

# Two processes look at all the files, in the bundle and on the host.
survey_files() {
  local path line mode owner sources=() installed=()
  for path in "${FILES[@]}"; do
    [[ ! -f ${FILE_SOURCE[$path]} ]] || sources+=("${FILE_SOURCE[$path]}")
    [[ ! -f $path ]] || installed+=("$path")
  done
  while IFS= read -rd '' line; do
    HASH[${line:66}]=${line:0:64}
  done < <(sha256sum --zero -- /dev/null "${sources[@]}" "${installed[@]}")
  while read -r mode owner path; do
    ACCESS[$path]="$mode $owner"
  done < <(stat -Lc '%a %U:%G %n' -- / "${installed[@]}")
}

plan_removals() {
  local path
  for path in "${!WROTE_KIND[@]}"; do
    if [[ -n ${FILE_KIND[$path]:-}${BINARY_URL[$path]:-} ]] || contains "$path" "${LATE_FILES[@]}"; then continue; fi
    case ${WROTE_KIND[$path]} in
      plain | late | binary) FILES_TO_REMOVE+=("$path") ;;
      secret | authority) plan_key_removal "$path" ;;
    esac
  done
}

# Files belong to users that the bundle itself declares.
create_users() {
  local path
  for path in "${FILES[@]}"; do
    [[ $path != /etc/sysusers.d/* ]] || quietly systemd-sysusers "${FILE_SOURCE[$path]}"
  done
}

# A hidden name, which neither systemd nor the kubelet nor the runtime reads.
next_name() { echo "${1%/*}/.${1##*/}.kubeloom-new"; }

# All are on the disk before the first takes its place, so a power cut leaves no empty key or unit.
write_files() {
  local path owner
  local -A next=()
  for path in "${FILES_TO_WRITE[@]}"; do
    next[$path]=$(next_name "$path") owner=${FILE_OWNER[$path]}
    install -D -m "${FILE_MODE[$path]}" -o "$owner" -g "$owner" -- "${FILE_SOURCE[$path]}" "${next[$path]}"
  done
  sync -- "$STATE" "${next[@]}"
  for path in "${FILES_TO_WRITE[@]}"; do
    if [[ ${FILE_KIND[$path]} == authority && -f $path ]] && ! is_superseded "$path"; then
      back_up "$path" "$BACKUPS/$STARTED_AT"
    else
      back_up_unless_ours "$path" "${HASH[$path]:-}"
    fi
    record "$path" "${FILE_KIND[$path]}" "${HASH[${FILE_SOURCE[$path]}]}"
    mv -fT -- "${next[$path]}" "$path"
  done
  for path in "${FILES_TO_CHMOD[@]}"; do
    chown -- "${FILE_OWNER[$path]}:${FILE_OWNER[$path]}" "$path"
    chmod -- "${FILE_MODE[$path]}" "$path"
  done
}

# Makes the new names last, before the record says that the run is finished.
sync_folders() {
  local path
  local -A folders=(["$STATE"]=1 ["$UNIT_DIR"]=1 [/etc/hosts]=1)
  for path in "${FILES_TO_WRITE[@]}" "${BINARIES_TO_WRITE[@]}" "${FILES_TO_REMOVE[@]}" "$UNIT_DIR"/{kubernetes,multi-user}.target.wants/.; do
    [[ ! -d ${path%/*} ]] || folders[${path%/*}]=1
  done
  sync -- "${!folders[@]}"
}

# What someone else left at such a path would be taken for ours until the service has run.
claim_late_files() {
  local path
  for path in "${LATE_FILES[@]}"; do
    if ! is_ours "$path"; then
      back_up_unless_ours "$path" -
      rm -f -- "$path"
    fi
    record "$path" late -
  done
}

# A file that was already right is ours from now on, and so is a key that came by other means.
record_matching_files() {
  local path hash
  for path in "${FILES[@]}"; do
    hash=${HASH[${FILE_SOURCE[$path]}]:-}
    if [[ -n $hash && $hash == "${HASH[$path]:-}" ]]; then
      record "$path" "${FILE_KIND[$path]}" "$hash"
    elif [[ -z $hash && -n ${HASH[$path]:-} ]] && ! is_ours "$path"; then
      # A file of the user's that no bundle brought may be the only copy, so it gets no mark.
      if [[ $path == "${FACT[secretsPath]}"/user/* ]]; then hash=-; else hash=${HASH[$path]}; fi
      record "$path" "${FILE_KIND[$path]}" "$hash"
    fi
  done
}

remove_files() {
  local path
  for path in "${FILES_TO_REMOVE[@]}"; do
    [[ ! ${WROTE_KIND[$path]} =~ ^(secret|authority)$ ]] || save_last_copy "$path"
    take_back "$path"
    say "removed $path"
  done
}
