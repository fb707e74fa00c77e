# shellcheck shell=bash disable=SC2034
# The host's record of what the installer wrote, and the backups of what it did not.
#
# A row is appended just before its file is put in place, and the last row of a path counts. So wherever a run is
# killed, the next one knows every file that may be ours.

BACKUPS=$STATE/backups
printf -v STARTED_AT '%(%Y%m%dT%H%M%S)T' -1

# Kind: plain, late (a service writes it), secret, authority, binary, image, or found (a program that was already there,
# and is not ours to remove).
# Mark: a file's SHA-256; the size and time of a binary or image, which are too large to hash on every run.
# Origin: the version and source of a binary or image.
declare -A WROTE_KIND=() WROTE_MARK=() WROTE_ORIGIN=()

take_lock() {
  exec 9>"$INSTALLER_LOCK"
  flock -w 15 9 || fail "another install.sh is running on this host. Let it finish, then run this again."
}

read_ledger() {
  local path kind mark origin
  [[ -f $LEDGER ]] || return 0
  while IFS=$'\t' read -r path kind mark origin; do
    [[ $path == /* ]] || continue
    WROTE_KIND[$path]=$kind WROTE_MARK[$path]=$mark WROTE_ORIGIN[$path]=$origin
  done <"$LEDGER"
}

# record PATH KIND MARK [ORIGIN]
record() {
  [[ ${WROTE_KIND[$1]:-} != "$2" || ${WROTE_MARK[$1]} != "$3" || ${WROTE_ORIGIN[$1]} != "${4:--}" ]] || return 0
  WROTE_KIND[$1]=$2 WROTE_MARK[$1]=$3 WROTE_ORIGIN[$1]=${4:--}
  printf '%s\t%s\t%s\t%s\n' "$1" "$2" "$3" "${4:--}" >>"$LEDGER"
}

forget() { record "$1" gone -; }

is_ours() { [[ ${WROTE_KIND[$1]:-gone} != gone && ${WROTE_KIND[$1]} != found ]]; }

compact_ledger() {
  local path rows
  rows=$(for path in "${!WROTE_KIND[@]}"; do
    [[ ${WROTE_KIND[$path]} == gone ]] ||
      printf '%s\t%s\t%s\t%s\n' "$path" "${WROTE_KIND[$path]}" "${WROTE_MARK[$path]}" "${WROTE_ORIGIN[$path]}"
  done | sort)
  write_if_changed "$LEDGER" "$rows"
}

# Size and time of a file, or nothing if there is none.
stamp_of() { stat -Lc '%s:%Y' -- "$1" 2>/dev/null || true; }

# back_up_unless_ours PATH MARK: MARK describes what is there now.
back_up_unless_ours() {
  local folder=$BACKUPS/original
  [[ -e $1 || -L $1 ]] || return 0
  if is_ours "$1"; then
    [[ ${WROTE_MARK[$1]} != "$2" ]] || return 0
    folder=$BACKUPS/$STARTED_AT
  fi
  back_up "$1" "$folder"
}

# back_up PATH FOLDER
back_up() {
  install -d -m 0700 "$BACKUPS"
  mkdir -p "$2${1%/*}"
  cp -aT --backup=numbered -- "$1" "$2$1"
  sync -f -- "$2"
  say "backed up $1 to $2$1"
}

# Removes what the installer wrote at a path, and puts back what was there before it.
take_back() {
  local path=$1 original=$BACKUPS/original$1 mark
  if [[ -f $path ]]; then
    case ${WROTE_KIND[$path]} in
      binary) back_up_unless_ours "$path" "$(stamp_of "$path")" ;;
      plain) mark=$(sha256sum <"$path") && back_up_unless_ours "$path" "${mark%% *}" ;;
    esac
  fi
  rm -f -- "$path"
  if [[ ${WROTE_KIND[$path]} =~ ^(plain|late|binary)$ && (-e $original || -L $original) ]]; then
    mv -T -- "$original" "$path"
    say "put back the original $path"
  fi
  forget "$path"
}
