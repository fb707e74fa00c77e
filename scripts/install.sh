# shellcheck shell=bash
# How ./dev installs things: into a cache outside the checkout, so that a fresh clone reuses them.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/kubeloom

say() { printf 'dev: %s\n' "$*" >&2; }
die() {
  say "$@"
  exit 1
}
have() { command -v "$1" >/dev/null; }

# cached NAME RECIPE COMMAND...
# Runs COMMAND with $CACHE/NAME as its last argument, unless that folder was already made from RECIPE.
# The stamp is written last, so an interrupted install starts again.
cached() (
  local folder=$CACHE/$1 recipe=$2
  mkdir -p "$CACHE"
  if have flock; then
    exec 9>"$folder.lock"
    flock 9
  fi
  if [[ -f $folder/.recipe && $(<"$folder/.recipe") == "$recipe" ]]; then return; fi
  say "installing $1 into $CACHE"
  shift 2
  rm -rf "$folder"
  "$@" "$folder" 9>&-
  echo "$recipe" >"$folder/.recipe"
)

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# from_conda NAME PACKAGE...
from_conda() {
  local name=$1
  shift
  cached "$name" "$*" "$(conda_client)" create -y -q --override-channels -c conda-forge "$@" -p
}

# system_packages PROGRAM|/FILE[:PACKAGE]...   Installs the Debian package of each that is missing.
system_packages() {
  local wanted missing=()
  for wanted; do
    [[ $wanted == /* && -e ${wanted%:*} ]] || PATH=$PATH:/usr/sbin have "${wanted%:*}" || missing+=("${wanted#*:}")
  done
  ((${#missing[@]})) || return 0
  have apt-get || die "install these with your package manager, then run this again: ${missing[*]}"
  ((EUID == 0)) || die "run this, then try again:  sudo apt-get install ${missing[*]}"
  say "installing system packages: ${missing[*]}"
  apt-get update -qq || say "some package lists could not be updated; trying with those at hand"
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
