# shellcheck shell=bash disable=SC2034
# Programs, and the archives of images and charts: which are wanted, where they come from, and putting them in place.

IMAGES=$STATE/images
BINARIES_TO_WRITE=()
declare -A BINARY_SOURCE=() # path on the host -> a local file, or nothing for a download
declare -A BINARY_ORIGIN=() STAGED=()
declare -A BINARY_KEPT=() # path -> origin, where the host already has the right content

offline_name() {
  if [[ ${1%/*} == "${FACT[cniBinDir]:-}" ]]; then echo "cni/${1##*/}"; else echo "${1##*/}"; fi
}

offline_file() {
  local name file
  [[ -n $BINARIES_DIR ]] || return 0
  name=$(offline_name "$1")
  for file in "$BINARIES_DIR/$ARCH/$name"{"-${BINARY_VERSION[$1]}",} "$BINARIES_DIR/$name"; do
    if [[ -f $file ]]; then
      echo "$file"
      return
    fi
  done
}

plan_binaries() {
  local path file
  detect_arch
  for path in "${BINARIES[@]}"; do
    file=$(offline_file "$path")
    if [[ -n $file ]]; then
      plan_copy "$path" "$file" "${BINARY_VERSION[$path]}"
    elif ! is_installed "$path" "${BINARY_VERSION[$path]}"; then
      plan_without_file "$path"
    fi
  done
  if runs kube-charts.service; then plan_charts; fi
  [[ -n $BINARIES_DIR ]] && runs kubelet.service || return 0
  plan_archives "$IMAGES" "$BINARIES_DIR/$ARCH"/images/*.tar "$BINARIES_DIR"/images/*.tar
}

# Those of a pack stay, since the next install may come without it.
plan_charts() {
  local path
  plan_archives "$CHART_ARCHIVES" "$BUNDLE"/charts/*.tgz ${BINARIES_DIR:+"$BINARIES_DIR"/charts/packed-*.tgz}
  for path in "$CHART_ARCHIVES"/*.tgz; do
    if is_ours "$path" && [[ -z ${BINARY_ORIGIN[$path]:-} && $path != */packed-* ]]; then FILES_TO_REMOVE+=("$path"); fi
  done
}

# plan_archives FOLDER FILE...: of two with one name, the first counts.
plan_archives() {
  local file path
  for file in "${@:2}"; do
    path=$1/${file##*/}
    if [[ $1 == "$CHART_ARCHIVES" ]]; then RESTARTS["$path"]=kube-charts.service PHASE_OF["$path"]=controllers; fi
    [[ -n ${BINARY_ORIGIN[$path]:-} ]] || plan_copy "$path" "$file" -
  done
}

is_archive() { [[ $1 == "$IMAGES"/* || $1 == "$CHART_ARCHIVES"/* ]]; }

# is_installed PATH VERSION: recorded at that version, and untouched since.
is_installed() {
  [[ ${WROTE_ORIGIN[$1]:-} == "$2 "* && ${WROTE_MARK[$1]} == "$(stamp_of "$1")" ]]
}

# plan_copy PATH FILE VERSION
plan_copy() {
  local path=$1 file=$2 origin
  origin="$3 $(stat -Lc '%i:%s:%Y:%Z' -- "$file")"
  BINARY_ORIGIN[$path]=$origin
  if [[ ${WROTE_ORIGIN[$path]:-} == "$origin" ]] && is_installed "$path" "$3"; then
    return
  elif same_content "$file" "$path"; then
    check_version "$path" "$path" "$file"
    BINARY_KEPT[$path]=$origin
  else
    BINARIES_TO_WRITE+=("$path")
    BINARY_SOURCE[$path]=$file
    # A real run checks the copy, which is executable whatever the folder's modes and mount options are.
    [[ $ACTION == install || $ACTION == stage || ! -x $file ]] || check_version "$path" "$file" "$file"
  fi
}

# A network's DaemonSet brings plugins of its own, and an administrator may have a crictl. etcd's tools must suit etcd.
is_someone_elses() {
  [[ -n ${OPTIONAL[$1]:-} && -x $1 && ${1##*/} != etcd* ]] && { ! is_ours "$1" || [[ ${WROTE_MARK[$1]} != "$(stamp_of "$1")" ]]; }
}

plan_without_file() {
  local path=$1 version=${BINARY_VERSION[$1]} name=${1##*/} remedy
  if is_someone_elses "$path"; then
    BINARY_KEPT[$path]="$version host"
  elif [[ -z $BINARIES_DIR && ${BINARY_URL[$path]} != - ]]; then
    BINARIES_TO_WRITE+=("$path")
    BINARY_ORIGIN[$path]="$version download"
  elif [[ -x $path ]] && { ! is_ours "$path" || [[ ${BINARY_URL[$path]} == - ]]; }; then
    check_version "$path" "$path" "$path"
    BINARY_KEPT[$path]="$version host"
  else
    remedy="Put it at ${BINARIES_DIR:-DIR}/$(offline_name "$path")."
    [[ -n $BINARIES_DIR ]] || remedy+=" Then add: --binaries DIR"
    [[ ${BINARY_URL[$path]} == - ]] || remedy+=" On a connected machine, 'bash install.sh --download DIR' fills such a folder."
    if [[ -n ${OPTIONAL[$path]:-} ]]; then
      warning "there is no $name, which the node can run without." "$remedy"
    else
      problem "there is no $name ${version#-} to install." "$remedy"
    fi
  fi
}

same_content() {
  [[ -f $2 ]] || return 1
  [[ ! $1 -ef $2 ]] || return 0
  [[ $(stat -Lc %s -- "$1") == "$(stat -Lc %s -- "$2")" ]] || return 1
  # Only diffutils can compare without hashing, and minimal hosts lack it.
  if have cmp; then cmp -s -- "$1" "$2"; else [[ $(sha256sum <"$1") == "$(sha256sum <"$2")" ]]; fi
}

# check_version PATH EXECUTABLE SHOWN_AS: flags and configuration were written for one release, and may stop another.
check_version() {
  local name=${1##*/} wanted=${BINARY_VERSION[$1]:--} output found
  case $name in kube-* | kubelet | etcd | containerd) ;; *) return 0 ;; esac
  if ! output=$("$2" --version 2>&1); then
    problem "$3 does not run on this $ARCH host: ${output##*: }" "Supply a build for $ARCH."
    return
  fi
  [[ $wanted != - && $output =~ ([0-9]+\.[0-9]+\.[0-9]+) ]] || return 0
  found=${BASH_REMATCH[1]} wanted=${wanted#v}
  [[ $found != "${wanted%%[-+]*}" ]] || return 0
  local what="$3 is version $found, and the bundle was rendered for $wanted."
  local remedy="Supply $name $wanted, or put $found in cluster.yaml and render again."
  if [[ $name == kube* && $wanted != "${found%.*}".* ]] || [[ $name == containerd && ${found%%.*} -lt ${wanted%%.*} ]]; then
    problem "$what" "$remedy"
  else
    warning "$what" "$remedy"
  fi
}

# Gathers every new program in the scratch folder, so that a bad one stops the run before anything is replaced.
stage_binaries() {
  local path file downloads=() changed=()
  ((${#BINARIES_TO_WRITE[@]} > 0)) || return 0
  open_scratch "${FACT[binDir]}"
  for path in "${BINARIES_TO_WRITE[@]}"; do
    [[ -n ${BINARY_SOURCE[$path]:-} ]] || downloads+=("$path")
  done
  download_all "${downloads[@]}"

  for path in "${BINARIES_TO_WRITE[@]}"; do
    if is_archive "$path"; then
      changed+=("$path")
      continue
    fi
    file=${BINARY_SOURCE[$path]:-$(downloaded_file "$path")}
    [[ -n $file ]] || continue
    if [[ -z ${BINARY_SOURCE[$path]:-} ]] && same_content "$file" "$path"; then
      BINARY_KEPT[$path]=${BINARY_ORIGIN[$path]}
      continue
    fi
    STAGED[$path]=$SCRATCH/${#changed[@]}-${path##*/}
    if [[ -z ${BINARY_SOURCE[$path]:-} ]]; then
      mv -T -- "$file" "${STAGED[$path]}"
      chmod 0755 -- "${STAGED[$path]}"
    else
      install -m 0755 -- "$file" "${STAGED[$path]}" || fail "cannot copy $file to ${FACT[binDir]}. $UNCHANGED"
    fi
    check_version "$path" "${STAGED[$path]}" "${BINARY_SOURCE[$path]:-the downloaded ${path##*/}}"
    changed+=("$path")
  done
  BINARIES_TO_WRITE=("${changed[@]}")
}

write_binaries() {
  local path next kind
  for path in "${BINARIES_TO_WRITE[@]}"; do
    next=$(next_name "$path")
    [[ -d ${path%/*} ]] || mkdir -p -- "${path%/*}"
    if is_archive "$path"; then
      kind=image
      install -m 0644 -- "${BINARY_SOURCE[$path]}" "$next"
    else
      kind=binary
      mv -fT -- "${STAGED[$path]}" "$next"
      [[ ! -e $path ]] || back_up_unless_ours "$path" "$(stamp_of "$path")"
    fi
    sync -- "$next"
    record "$path" "$kind" "$(stamp_of "$next")" "${BINARY_ORIGIN[$path]}"
    mv -fT -- "$next" "$path"
  done
}

record_kept_binaries() {
  local path kind
  for path in "${!BINARY_KEPT[@]}"; do
    kind=found
    if is_ours "$path"; then kind=${WROTE_KIND[$path]}; fi
    record "$path" "$kind" "$(stamp_of "$path")" "${BINARY_KEPT[$path]}"
  done
}

# The kubelet loads images when it starts. One that keeps running gets new ones here.
load_new_images() {
  [[ " ${BINARIES_TO_WRITE[*]}" != *" $IMAGES/"* ]] || contains kubelet.service "${PENDING[@]}" || load_images "$IMAGES"
}

# The control planes go first, and their new add-ons start on every node at once.
load_staged_images() {
  local path files=()
  for path in "${BINARIES_TO_WRITE[@]}"; do
    [[ $path != "$IMAGES"/* ]] || files+=("${BINARY_SOURCE[$path]}")
  done
  ((${#files[@]} == 0)) || load_images /nonexistent "${files[@]}"
}

# load_images FOLDER [FILE...]
load_images() {
  local ctr=${FACT[binDir]}/ctr socket=${FACT[runtimeEndpoint]:-}
  [[ -x $ctr ]] && systemctl -q is-active kubelet.service || return 0
  bash "$BUNDLE/common/helpers/load-images" "$ctr" "${socket#unix://}" "$@"
}
