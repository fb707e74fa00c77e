# shellcheck shell=bash disable=SC2034,SC2153
# systemd's side: pausing the path units, and restarting once what changed.
#
# The units that need a restart are written down before the first file changes, and struck off only when it is under
# way. A killed run, or an earlier --phase, so leaves them to the next run.

UNIT_DIR=/etc/systemd/system
PENDING_FILE=$STATE/pending-restarts
PENDING=()
declare -A UNIT_STATE=() # "UNIT PROPERTY" -> value

read_unit_states() {
  local line key index=0 names=("$@")
  UNIT_STATE=()
  (($# > 0)) || return 0
  while IFS= read -r line; do
    key="${names[index]} ${line%%=*}"
    if [[ -z $line ]]; then index=$((index + 1)); else UNIT_STATE[$key]=${line#*=}; fi
  done < <(systemctl show -p ActiveState,SubState,UnitFileState,Type,Result,Job,InvocationID,NRestarts,ActiveEnterTimestampMonotonic -- "$@")
}

# unit_is UNIT PROPERTY VALUE...
unit_is() {
  local key="$1 $2"
  contains "${UNIT_STATE[$key]:-}" "${@:3}"
}

is_running() { unit_is "$1" ActiveState active activating reloading; }

plan_restarts() {
  local path unit users
  PENDING=()
  [[ ! -f $PENDING_FILE ]] || read -ra PENDING <"$PENDING_FILE" || true
  for path in "${FILES_TO_WRITE[@]}" "${BINARIES_TO_WRITE[@]}"; do
    read -ra users <<<"${RESTARTS[$path]:-}"
    for unit in "${users[@]}"; do
      # A reload is enough for these, and a restart would take everything in them along.
      [[ $unit == *.target || $unit == *.slice ]] || contains "$unit" "${PENDING[@]}" || PENDING+=("$unit")
    done
  done
  read_unit_states "${UNITS[@]}" "${PENDING[@]}"
}

save_pending() {
  if ((${#PENDING[@]} > 0)); then write_if_changed "$PENDING_FILE" "${PENDING[*]}"; else rm -f "$PENDING_FILE"; fi
}

strike_off() {
  local unit left=()
  for unit in "${PENDING[@]}"; do
    contains "$unit" "$@" || left+=("$unit")
  done
  PENDING=("${left[@]}")
  save_pending
}

# In start order, and one a line.
units_to_restart() {
  local unit seen=()
  for unit in "${UNITS[@]}" "${PENDING[@]}"; do
    if contains "$unit" "${PENDING[@]}" && ! contains "$unit" "${seen[@]}" && in_phase "$unit" && is_running "$unit"; then
      seen+=("$unit")
      [[ $unit == *.path ]] || echo "$unit"
    fi
  done
}

units_to_start() {
  local unit
  for unit in "${UNITS[@]}"; do
    if ! is_running "$unit" && in_phase "$unit"; then echo "$unit"; fi
  done
}

# The units among these paths.
units_at() {
  local path
  for path; do
    if [[ ${path%/*} == "$UNIT_DIR" && -f $path ]]; then echo "${path##*/}"; fi
  done
}

installed_path_units() {
  local path
  for path in "$UNIT_DIR"/*.path; do
    if is_ours "$path"; then echo "${path##*/}"; fi
  done
}

pause_path_units() {
  local units
  mapfile -t units < <(installed_path_units)
  # One that a killed run wrote may not be loaded yet, and then it is not running either.
  ((${#units[@]} == 0)) || systemctl stop -- "${units[@]}" 2>/dev/null || true
}

resume_path_units() {
  local unit units=()
  for unit in $(installed_path_units); do
    if runs "$unit"; then units+=("$unit"); fi
  done
  ((${#units[@]} == 0)) || systemctl start -- "${units[@]}"
}

retire_units() {
  (($# > 0)) || return 0
  quietly systemctl disable --no-reload -- "$@"
  systemctl stop -- "$@" 2>/dev/null || true
  systemctl reset-failed -- "$@" 2>/dev/null || true
}

enable_units() {
  local unit units=()
  for unit in "${UNITS[@]}"; do
    [[ -n $PHASE && ! -f $UNIT_DIR/$unit ]] || units+=("$unit")
  done
  quietly systemctl enable --no-reload -- "${units[@]}"
  systemctl daemon-reload
}

some_unit_is_disabled() {
  local unit
  for unit in "${UNITS[@]}"; do
    if unit_is "$unit" UnitFileState disabled; then return 0; fi
  done
  return 1
}

# Never waits for a service to come up: it may be waiting for another host.
restart_and_start_units() {
  local unit restart start handled=()
  read_unit_states "${UNITS[@]}" "${PENDING[@]}"
  if contains etcd.service "${PENDING[@]}" && in_phase etcd.service && is_running etcd.service; then
    restart_etcd
    strike_off etcd.service
  fi
  mapfile -t restart < <(units_to_restart)
  mapfile -t start < <(units_to_start)
  if ((${#restart[@]} > 0)); then
    systemctl --no-block restart -- "${restart[@]}"
    say "restarted ${restart[*]}"
  fi
  for unit in "${PENDING[@]}"; do
    if in_phase "$unit"; then handled+=("$unit"); fi
  done
  strike_off "${handled[@]}"
  ((${#start[@]} == 0)) || systemctl --no-block start -- "${start[@]}"
  report_started "${start[@]}"
}

report_started() {
  local unit missing started=()
  for unit; do
    missing=$(missing_credentials "$unit")
    if [[ -n $missing ]]; then
      say "$unit waits for $missing"
    elif [[ $unit == *.service ]]; then
      started+=("$unit")
    fi
  done
  ((${#started[@]} == 0)) || say "started ${started[*]}"
}

missing_credentials() {
  local row missing=()
  for row in "${NEEDS[@]}"; do
    [[ ${row%%$'\t'*} != "$1" || -e ${row#*$'\t'} ]] || missing+=("${row#*$'\t'}")
  done
  echo "${missing[*]}"
}
