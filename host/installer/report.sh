# shellcheck shell=bash disable=SC2034
# What the installer tells the operator. Checks collect their problems, so that one run reports them all.

JSON=false
PROBLEMS=0
UNCHANGED='Nothing was changed.'
declare -A WARNED=()

# With --json, standard output has only events, and all that other programs print goes to standard error.
begin_json() { exec 8>&1 >&2; }

# emit EVENT [KEY TEXT]...: a key that ends in ! takes JSON, such as true or a number.
emit() {
  local line="{\"event\": \"$1\"" text
  [[ $JSON == true ]] || return 1
  while (($# > 2)); do
    text=${3//\\/\\\\}
    text=${text//\"/\\\"}
    text=${text//$'\n'/\\n}
    if [[ $2 == *! ]]; then line+=", \"${2%!}\": $3"; else line+=", \"$2\": \"${text//[[:cntrl:]]/ }\""; fi
    shift 2
  done
  printf '%s}\n' "$line" >&8
}

say() { emit note message "$*" || printf '%s\n' "$*"; }

# complain warning|error WHAT [REMEDY]
complain() {
  emit "$1" message "$2" help "${3:-}" || printf '%s: %s\n%s' "$1" "$2" "${3:+  $3$'\n'}" >&2
}

# warning WHAT REMEDY: once, though the checks run again after packages have come.
warning() {
  [[ -n ${WARNED[$1]:-} ]] || complain warning "$@"
  WARNED[$1]=true
}

# problem WHAT REMEDY: fatal, once every check has had its say.
problem() {
  complain error "$@"
  PROBLEMS=$((PROBLEMS + 1))
}

fail() { complain error "$*" && exit 1; }

usage_error() { complain error "$*" && exit 2; }

stop_on_problems() {
  ((PROBLEMS > 0)) || return 0
  printf '%s found. %s\n' "$(count "$PROBLEMS" problem)" "$UNCHANGED" >&2
  exit 1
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
