# shellcheck shell=bash
# Fetches releases and verifies them, into a scratch folder.

SCRATCH=''
STAGED_RELEASES=.kubeloom-staged # in binDir, from --stage until the install is done
UNAVAILABLE=3 # the status of a download that did not come, as against one that is wrong
declare -A DOWNLOADED=() # URL -> its folder in SCRATCH

detect_arch() {
  [[ -z $ARCH ]] || return 0
  case $(uname -m) in
    x86_64) ARCH=amd64 ;;
    aarch64 | arm64) ARCH=arm64 ;;
    *) fail "this machine is $(uname -m), and bundles support amd64 and arm64." ;;
  esac
}

for_arch() { echo "${1//\{arch\}/$ARCH}"; }

# The scratch folder lies beside the files' final place, so that they get there by a rename. It goes when the
# installer ends, along with any folder that was made for it.
open_scratch() {
  local made=$1
  while [[ ! -d ${made%/*}/ ]]; do made=${made%/*}; done
  SCRATCH=$1/.kubeloom-new
  SCRATCH_ROOT=$made
  [[ ! -d $1 ]] || SCRATCH_ROOT=''
  trap close_scratch EXIT
  rm -rf -- "$SCRATCH"
  mkdir -p -- "$SCRATCH"
}

close_scratch() {
  local folder=${SCRATCH%/*}
  rm -rf -- "$SCRATCH"
  while [[ -n $SCRATCH_ROOT && $folder == "$SCRATCH_ROOT"* ]] && rmdir -- "$folder" 2>/dev/null; do
    folder=${folder%/*}
  done
}

# download_all DEST...: each release is fetched once, and all at the same time.
download_all() {
  local path url failed=false status
  local -A needed=() pids=()
  for path; do
    url=$(for_arch "${BINARY_URL[$path]}")
    [[ -n ${OPTIONAL[$path]:-} ]] || needed[$url]=true
    [[ -z ${DOWNLOADED[$url]:-} ]] || continue
    DOWNLOADED[$url]=$SCRATCH/release-${#DOWNLOADED[@]}
    get_release "$url" "$(for_arch "${BINARY_CHECKSUM[$path]}")" "${BINARY_MEMBER[$path]}" "${DOWNLOADED[$url]}" 9>&- &
    pids[$url]=$!
  done
  for url in "${!pids[@]}"; do
    status=0
    wait "${pids[$url]}" || status=$?
    ((status == 0)) || [[ $status == "$UNAVAILABLE" && -z ${needed[$url]:-} ]] || failed=true
  done
  [[ $failed == false ]] ||
    fail "a download failed. $UNCHANGED Without a connection, set downloads.mirror, or use --download elsewhere and --binaries here."
}

# As download_release, unless --stage has kept it.
get_release() {
  local kept
  kept=$(sha256sum <<<"$1 $2")
  kept=${SCRATCH%/*}/$STAGED_RELEASES/${kept:0:32}
  if [[ -d $kept ]]; then
    cp -alT -- "$kept" "$4"
    return
  fi
  say "downloading $1"
  download_release "$@"
  [[ $ACTION == stage ]] || return 0
  mkdir -p -- "${kept%/*}"
  cp -alT -- "$4" "$4.kept"
  sync -f -- "$4"
  mv -T -- "$4.kept" "$kept"
}

# download_release URL CHECKSUMS MEMBER FOLDER
download_release() {
  local url=$1 checksums=$2 member=$3 folder=$4 expected actual
  mkdir "$folder"
  expected=$(expected_checksum "$url" "$checksums")
  fetch "$url" --output "$folder/unverified"
  actual=$(sha256sum <"$folder/unverified")
  [[ ${actual%% *} == "${expected,,}" ]] ||
    fail "$url does not match its checksum: expected $expected, got ${actual%% *}. Try again, or check the mirror or proxy."
  if [[ $member == - ]]; then
    mv "$folder"/{unverified,download}
  else
    mkdir "$folder/unpacked"
    tar -xf "$folder/unverified" -C "$folder/unpacked" --no-same-owner || fail "$url cannot be unpacked."
    rm "$folder/unverified"
  fi
}

# expected_checksum URL CHECKSUMS, where those are any ARCH=HASH of the description, then the URL of the published one.
expected_checksum() {
  local name=${1##*/} place=${2##* } published hash
  local remedy="Or get its SHA-256 from a source that you trust, and give it under downloads.checksums in cluster.yaml."
  if [[ " $2" =~ \ $ARCH=([0-9a-f]{64}) ]]; then
    echo "${BASH_REMATCH[1]}"
    return
  fi
  if ! published=$(fetch "$place" --max-filesize 1000000); then
    log "  Without it, $name cannot be verified. Try again later. $remedy"
    exit "$UNAVAILABLE"
  fi
  if [[ $published == '{'* ]]; then hash=$(checksum_in_release "$name" <<<"$published"); else hash=$(checksum_in_list "$name" "$published"); fi
  [[ -n $hash ]] || fail "$place holds no SHA-256 for $name. Use a newer version. $remedy"
  echo "$hash"
}

# checksum_in_list NAME TEXT. A single hash may come under any name, or none.
checksum_in_list() {
  local hash name
  while read -r hash name; do
    name=${name#\*}
    if [[ $hash =~ ^[0-9a-fA-F]{64}$ && ($2 != *$'\n'* || ${name##*/} == "$1") ]]; then
      echo "$hash"
      return
    fi
  done <<<"${2//$'\r'/}"
}

# In GitHub's record of a release, each asset's digest comes just before its address.
checksum_in_release() {
  local field hash=''
  while read -r field; do
    if [[ $field =~ ^\"digest\".*sha256:([0-9a-f]{64}) ]]; then
      hash=${BASH_REMATCH[1]}
    elif [[ $field == *"/$1\"" ]]; then
      echo "$hash"
      return
    else
      hash=''
    fi
  done < <(grep -oE '"(digest|browser_download_url)": *"[^"]*"')
}

# through_proxy COMMAND...: the caller's own proxy settings win over the description's.
through_proxy() (
  local http=${FACT[httpProxy]:-} https=${FACT[httpsProxy]:-} login
  if [[ -n ${FACT[proxyLogin]:-} ]]; then
    login=$(newest_copy "${FACT[proxyLogin]}")
    http=$(with_login "$http" "$login") && https=$(with_login "$https" "$login") || exit
  fi
  export http_proxy=${http_proxy:-$http} https_proxy=${https_proxy:-${HTTPS_PROXY:-$https}}
  export no_proxy=${no_proxy:-${NO_PROXY:-${FACT[noProxy]:-}}}
  "$@"
)

fetch() {
  through_proxy curl --fail --silent --show-error --location --globoff --proto-redir -all,https,http \
    --retry 2 --connect-timeout 20 --speed-limit 1024 --speed-time 60 "${@:2}" --url "$1" && return
  log "cannot download $1"
  exit "$UNAVAILABLE"
}

# Where download_all left a binary. Prints nothing for an optional one that did not come.
downloaded_file() {
  local url file
  url=$(for_arch "${BINARY_URL[$1]}")
  file=${DOWNLOADED[$url]}/download
  [[ ${BINARY_MEMBER[$1]} == - ]] || file=${DOWNLOADED[$url]}/unpacked/$(for_arch "${BINARY_MEMBER[$1]}")
  if [[ -f $file ]]; then
    echo "$file"
  elif [[ -n ${OPTIONAL[$1]:-} ]]; then
    warning "there is no ${1##*/}, which the node can run without." "It comes from $url."
  else
    fail "$url holds no ${BINARY_MEMBER[$1]}. $UNCHANGED"
  fi
}

# --download: the programs of one node, or of all, laid out for --binaries.
fill_binaries_folder() {
  local path folder name file
  detect_arch
  folder=$(realpath -m -- "$TARGET")/$ARCH
  read_binaries_to_download
  open_scratch "$folder"
  download_all "${BINARIES[@]}"
  for path in "${BINARIES[@]}"; do
    name=$(offline_name "$path")
    file=$(downloaded_file "$path")
    [[ -z $file ]] || install -D -m 0755 -- "$file" "$folder/$name"
  done
  say "$folder holds the programs. Copy $TARGET to each host, and install with: --binaries DIR"
  say "Hosts that reach no registry also need images and charts, which 'kubeloom pack' gathers."
}

read_binaries_to_download() {
  local lists=("$BUNDLE"/nodes/*/install.tsv) path name row
  local -A versions=()
  if [[ -n $NODE ]]; then
    require_bundled_node
    lists=("$BUNDLE/nodes/$NODE/install.tsv")
  fi
  while IFS=$'\t' read -ra row; do
    if [[ ${row[0]} == fact ]]; then
      FACT['cniBinDir']=${row[2]}
      continue
    fi
    path=${row[1]} name=${row[1]##*/}
    if [[ ${row[0]} == optional ]]; then
      OPTIONAL["$path"]=true
    elif [[ ${row[3]} == - ]]; then
      warning "$name has no download." "Put it in the folder yourself."
    elif [[ ${versions[$name]:-${row[2]}} != "${row[2]}" ]]; then
      usage_error "the nodes run $name ${versions[$name]} and ${row[2]}. Fill a folder for each: bash install.sh NODE --download DIR"
    elif [[ -z ${versions[$name]:-} ]]; then
      versions[$name]=${row[2]}
      add_binary "${row[@]:1}"
    fi
  done < <(printf '%s\0' "${lists[@]}" | xargs -0 grep -hE $'^(binary|optional|fact\tcniBinDir)\t' | sort -u)
}
