# shellcheck shell=bash
# The install itself: plan, check, fetch, write everything, and only then restart.

install_node() {
  read_bundled_node
  [[ $ACTION != install && $ACTION != stage ]] || take_lock
  read_ledger
  [[ -n $FIREWALL ]] || FIREWALL=$(firewall_in_use)

  plan_files
  plan_binaries
  check_bundle
  narrow_to_phase
  check_kubelet_skew
  plan_restarts
  check_host
  # Some checks use the programs that the packages bring.
  if [[ $ACTION == install || $ACTION == stage ]] && ((PROBLEMS == 0 && ${#MISSING_PACKAGE[@]} > 0)); then
    install_packages
    check_host
  fi
  name_missing_packages
  [[ $FOR_RESTORE == true ]] || plan_etcd
  [[ $ACTION == install || $JSON == false ]] || report_survey
  stop_on_problems

  case $ACTION in
    check) say "This host is fit to be $NODE." ;;
    dry-run) show_plan ;;
    stage)
      stage_binaries
      stop_on_problems
      load_staged_images
      ;;
    install) apply_plan ;;
  esac
}

report_survey() {
  local joins=false moves=false expired=false
  if [[ ! -f $UNIT_DIR/kubernetes.target ]] || { runs etcd.service && [[ ! -f $UNIT_DIR/etcd.service ]]; }; then joins=true; fi
  # An update that was cut short has left it drained, and the next one lets it take pods again.
  if [[ $joins == false ]] && is_held; then TAKES['drain']=true; fi
  [[ $joins == true || $(grep ^address "$STATE/install.tsv" | cut -f2 | xargs) == "${ADDRESSES[*]}" ]] || moves=true
  [[ -z $(expired_files) ]] || expired=true
  emit survey joins! "$joins" moves! "$moves" expired! "$expired" upgrade! "${TAKES[upgrade]}" drain! "${TAKES[drain]}"
}

# Only the add-on manager minds the generation.
is_record_behind() {
  [[ $(cat "$STATE/install.tsv" 2>/dev/null) != "$(<"$BUNDLE/nodes/$NODE/install.tsv")" ]] ||
    { runs kube-addon-manager.service && [[ ${LOCK[generation]:-0} -gt $(installed_generation) ]]; }
}

would() { emit would verb "$1" what "$2" || say "would $*"; }

show_plan() {
  local path unit
  for path in "${BINARIES_TO_WRITE[@]}"; do
    would install "$path" "from ${BINARY_SOURCE[$path]:-$(for_arch "${BINARY_URL[$path]}")}"
  done
  for path in "${FILES_TO_WRITE[@]}"; do would write "$path"; done
  for path in "${FILES_TO_CHMOD[@]}"; do would "set the owner and mode of" "$path"; done
  for path in "${FILES_TO_REMOVE[@]}"; do would remove "$path"; done
  if hosts_file_differs "${HOST_ENTRIES[@]}"; then would update /etc/hosts; fi
  if firewall_differs; then would apply "the $FIREWALL rules"; fi
  [[ $ETCD_PLAN != found ]] || would let "etcd found a cluster, unless one runs"
  for unit in $(units_to_restart); do would restart "$unit"; done
  for unit in $(units_to_start); do
    if ! unit_is "$unit" Type oneshot || ! unit_is "$unit" Result success; then would start "$unit"; fi
  done
  if [[ -e $UNFINISHED || -e $UNPROVEN ]] || some_unit_is_disabled || is_record_behind; then would update "$STATE"; fi
  say "Nothing was changed."
}

apply_plan() {
  stage_binaries
  stop_on_problems
  # A download may have turned out to be what the host already has.
  plan_restarts

  mkdir -p "$STATE"
  [[ $FOR_RESTORE == false ]] || stop_etcd
  save_earlier
  write_if_changed "$STATE/install.tsv" "$(<"$BUNDLE/nodes/$NODE/install.tsv")"
  apply_etcd_plan
  if has_changes; then
    write_changes
    emit installed changed! true || true
  else
    record_bundle
    emit installed changed! false || true
    say "$NODE is up to date."
  fi
  apply_firewall
  resume_path_units
  load_new_images
  [[ ${FACT[policyEnforcer]:-} == kubeloom ]] || drop_policy_rules
  restart_and_start_units

  report_keys
  [[ ${PHASE:-node} != node ]] || rm -rf -- "${FACT[binDir]:?}/$STAGED_RELEASES"
  [[ $FOR_RESTORE == false ]] || stop_etcd
  if [[ -d $EARLIER ]]; then
    wait_or_undo
  elif [[ $WAIT == true ]]; then
    exec 9>&-
    wait_until_healthy
  fi
}

has_changes() {
  ((${#FILES_TO_WRITE[@]} + ${#FILES_TO_CHMOD[@]} + ${#FILES_TO_REMOVE[@]} + ${#BINARIES_TO_WRITE[@]} > 0)) ||
    [[ -e $UNFINISHED ]] || some_unit_is_disabled || hosts_file_differs "${HOST_ENTRIES[@]}"
}

# Every step may be repeated, and UNFINISHED makes the next run repeat them all.
write_changes() {
  local leaving
  : >"$UNFINISHED"
  [[ $WAIT == false ]] || : >"$UNPROVEN"
  save_pending
  sync -- "$STATE"
  pause_path_units
  stop_outdated_addon_manager
  mapfile -t leaving < <(units_at "${FILES_TO_REMOVE[@]}")
  retire_units "${leaving[@]}"

  create_users
  write_binaries
  forget_kubelet_certificate
  write_files
  claim_late_files
  remove_files
  write_hosts_file "${HOST_ENTRIES[@]}"
  label_files
  apply_system_settings
  enable_units

  record_bundle
  sync_folders
  rm "$UNFINISHED"
  say "$NODE: wrote $(count ${#FILES_TO_WRITE[@]} file) and $(count ${#BINARIES_TO_WRITE[@]} binary binaries)."
}

# It would find manifests gone that have moved into files which only its successor knows of, and delete their objects.
stop_outdated_addon_manager() {
  local unit=$UNIT_DIR/kube-addon-manager.service
  [[ -f $unit ]] && contains "$unit" "${FILES_TO_WRITE[@]}" || return 0
  systemctl stop kube-addon-manager.service
}

record_bundle() {
  record_matching_files
  record_kept_binaries
  compact_ledger
  # The add-on manager takes the generation for that of its manifests.
  [[ -n ${LOCK[generation]:-} ]] && in_phase kube-addon-manager.service || return 0
  write_if_changed "$STATE/generation" "${LOCK[generation]}"
  write_if_changed "$STATE/edition" "${LOCK[generation]} ${LOCK[edition-${LOCK[generation]}]:-}"
  # Before the last phase, some keys are still to be written.
  [[ ${PHASE:-node} != node ]] || write_if_changed "$STATE/keys" "${RENDERED_KEYS[0]:--}"
}
