# shellcheck shell=bash
# Does now what the next boot would do with the bundle's settings.

# systemd-networkd reads this only when it starts. Until it has, each reload drops the routes to other nodes' pods.
restart_stale_networkd() {
  local settings=/etc/systemd/networkd.conf.d/kubernetes.conf started
  [[ -f $settings ]] && systemctl -q is-active systemd-networkd.service || return 0
  started=$(TZ=UTC systemctl show --value --property ActiveEnterTimestamp systemd-networkd.service)
  (($(stat -c %Y "$settings") <= $(date +%s -d "$started"))) || systemctl restart systemd-networkd.service
}

apply_system_settings() {
  local path tools=/usr/lib/systemd
  [[ -x $tools/systemd-sysctl ]] || tools=/lib/systemd
  restart_stale_networkd
  for path in "${FILES[@]}"; do
    [[ -f $path ]] || continue
    case $path in
      /etc/tmpfiles.d/*) quietly systemd-tmpfiles --create "$path" ;;
      # A kernel with the modules built in may have nothing to load them with; has_module has tested the feature.
      /etc/modules-load.d/*) "$tools/systemd-modules-load" "$path" >/dev/null 2>&1 || true ;;
      /etc/NetworkManager/*) ! systemctl -q is-active NetworkManager.service || systemctl reload NetworkManager.service ;;
      /etc/systemd/network/*) ! systemctl -q is-active systemd-networkd.service || networkctl reload 2>/dev/null || true ;;
    esac
  done
  # After the modules, which bring some of the keys.
  for path in "${FILES[@]}"; do
    [[ $path == /etc/sysctl.d/* && -f $path ]] || continue
    # The early file holds limits that later ones may raise, so those are read too.
    [[ $path != */10-* ]] || path=--prefix=/fs/inotify
    "$tools/systemd-sysctl" "$path" || warning "some kernel settings could not be made." "See the lines above."
  done
}
