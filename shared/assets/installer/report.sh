# shellcheck shell=bash disable=SC2034
# What the installer tells the operator. Checks collect their problems, so that one run reports them all.

PROBLEMS=0
UNCHANGED='Nothing was changed.'
declare -A WARNED=()

say() { printf '%s\n' "$*"; }

# warning WHAT REMEDY: once, though the checks run again after packages have come.
warning() {
  [[ -n ${WARNED[$1]:-} ]] || printf 'warning: %s\n  %s\n' "$1" "$2" >&2
  WARNED[$1]=true
}

# problem WHAT REMEDY: fatal, once every check has had its say.
problem() {
  printf 'error: %s\n  %s\n' "$1" "$2" >&2
  PROBLEMS=$((PROBLEMS + 1))
}

stop_on_problems() {
  ((PROBLEMS > 0)) || return 0
  printf '%s found. %s\n' "$(count "$PROBLEMS" problem)" "$UNCHANGED" >&2
  exit 1
}

usage_error() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

# count N NOUN [PLURAL]
count() {
  if (($1 == 1)); then echo "1 $2"; else echo "$1 ${3:-$2s}"; fi
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  printf '%s\n' "$output" >&2
  return 1
}
