# shellcheck shell=bash disable=SC2034
# --phase: applies only the files and units whose turn has come.

PHASES=(etcd apiserver controllers node)
declare -A RANK=([etcd]=0 [apiserver]=1 [controllers]=2 [node]=3)

# Is the turn of this unit or path now, or past?
in_phase() { ((${RANK[${PHASE_OF[$1]:-node}]} <= ${RANK[${PHASE:-node}]})); }

# Drops from the plan what belongs to later phases, and refuses to skip an earlier one.
narrow_to_phase() {
  local path own first=$PHASE files=() binaries=()
  [[ -n $PHASE ]] || return 0
  for path in "${FILES_TO_WRITE[@]}" "${BINARIES_TO_WRITE[@]}"; do
    in_phase "$path" || continue
    own=${PHASE_OF[$path]:-node}
    if [[ -n ${RESTARTS[$path]:-} ]] && ((${RANK[$own]} < ${RANK[$first]})); then first=$own; fi
    if [[ -n ${FILE_KIND[$path]:-} ]]; then files+=("$path"); else binaries+=("$path"); fi
  done
  [[ $first == "$PHASE" ]] || problem "the $first phase still has changes for this host, and comes before $PHASE." \
    "Run this first, on every host that it concerns: bash install.sh NODE --phase $first"
  FILES_TO_WRITE=("${files[@]}") BINARIES_TO_WRITE=("${binaries[@]}")
  [[ $PHASE == node ]] || FILES_TO_REMOVE=()
}
