# shellcheck shell=bash
# The installer's marked block in /etc/hosts. Every other line is left as it is.

HOSTS_BEGIN='# BEGIN kubeloom'
HOSTS_END='# END kubeloom'

# Prints /etc/hosts with these entries as the block, in its old place if it had one.
hosts_file_with() {
  local line lines=() block=() inside=() within=false
  (($# == 0)) || block=("$HOSTS_BEGIN" "$@" "$HOSTS_END")
  [[ ! -f /etc/hosts ]] || mapfile -t lines </etc/hosts
  for line in "${lines[@]}"; do
    if [[ $line == "$HOSTS_BEGIN" ]]; then
      ((${#inside[@]} == 0)) || printf '%s\n' "${inside[@]}"
      within=true inside=()
    elif [[ $within == false ]]; then
      printf '%s\n' "$line"
    elif [[ $line == "$HOSTS_END" ]]; then
      ((${#block[@]} == 0)) || printf '%s\n' "${block[@]}"
      within=false inside=() block=()
    else
      inside+=("$line")
    fi
  done
  # Without its end mark, nobody can say which lines were the block's: keep them.
  ((${#inside[@]} + ${#block[@]} == 0)) || printf '%s\n' "${inside[@]}" "${block[@]}"
}

hosts_file_differs() { [[ $(hosts_file_with "$@") != "$(cat /etc/hosts 2>/dev/null)" ]]; }

write_hosts_file() {
  local next=/etc/.hosts.kubeloom-new
  hosts_file_differs "$@" || return 0
  if [[ -f /etc/hosts ]]; then
    grep -qxF "$HOSTS_BEGIN" /etc/hosts || back_up /etc/hosts "$BACKUPS/original"
    cp --preserve=all /etc/hosts "$next"
  fi
  hosts_file_with "$@" >"$next"
  # A link is kept, and a file that is mounted in place cannot be renamed over.
  if [[ -L /etc/hosts ]] || ! mv -fT "$next" /etc/hosts 2>/dev/null; then
    cat "$next" >/etc/hosts
    rm "$next"
  fi
}
