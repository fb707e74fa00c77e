#!/usr/bin/env bash
# Debian hosts under their own systemd, each in its own namespaces, on a switch that leads nowhere.
#
#   lab.sh LAB switch                  hold the lab until standard input ends, then remove all of it
#   lab.sh LAB on HOST                 power on; LAB/hosts/HOST holds `addresses`, the disk, and `layers`
#                                      or, for an emulated machine, cloud-init's `seed`
#   lab.sh LAB off HOST                cut the power, keeping the disk
#   lab.sh LAB throttle HOST PERCENT   leave a running host so much of one processor
#   lab.sh LAB exec HOST COMMAND...    run a command in a host
#   lab.sh LAB outside COMMAND...      run one of this machine's programs on the switch
#
# A lab changes nothing outside LAB but cgroups of its own. It leaves the machine's cgroup mounts, global
# sysctls, routes and firewall alone, and names no namespace, so any number of labs can run at once.
set -euo pipefail
lab=$1 action=$2
shift 2
here=$(cd "$(dirname "$0")" && pwd)

# The host's cgroup in each hierarchy. On cgroup v1 it lies beneath ours, so the machine's limits still
# apply. On v2, a cgroup that holds processes cannot hand controllers down, so it lies at the root.
cgroups_of() {
  local controllers path name=${lab##*/}-$1
  if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    echo "/sys/fs/cgroup/$name"
    return
  fi
  while IFS=: read -r _ controllers path; do
    controllers=${controllers#name=}
    echo "/sys/fs/cgroup/${controllers:-unified}${path%/}/$name"
  done </proc/self/cgroup
}

join_cgroups() {
  local cgroup setting
  for cgroup; do
    mkdir -p "$cgroup"
    for setting in cpuset.cpus cpuset.mems; do
      if [[ -f $cgroup/tasks && -f $cgroup/$setting ]]; then cat "$cgroup/../$setting" >"$cgroup/$setting"; fi
    done
    echo $BASHPID >"$cgroup/cgroup.procs"
  done
}

# A cgroup stays busy for a moment after its last process has died.
remove_cgroups() {
  local cgroup
  for cgroup; do
    for _ in {1..100}; do
      if [[ ! -d $cgroup ]] || find "$cgroup" -depth -type d -delete 2>/dev/null; then break; fi
      sleep 0.1
    done
  done
}

# The host's PID 1 as this machine numbers it. Its cgroup tells it from a later process with that number.
init_of() {
  local pid
  pid=$(cat "$lab/hosts/$1/pid" 2>/dev/null) && grep -qsE "/${lab##*/}-$1(/|\$)" "/proc/$pid/cgroup" && echo "$pid"
}

on_switch() { nsenter --target "$(<"$lab/switch.pid")" --net "$@"; }
port_of() { echo "port$(cksum <<<"$1" | cut -d' ' -f1)"; }

hold_switch() {
  trap remove_lab EXIT
  trap '' PIPE
  echo $$ >"$lab/switch.pid"
  ip link set lo up
  ip link add br0 type bridge mcast_snooping 0
  ip address add 10.77.0.1/24 dev br0
  ip address add fd77::1/64 dev br0 nodad
  # A bridge otherwise takes the address of one of its ports, and changes it when that host goes.
  ip link set br0 address 02:77:00:00:00:01 up
  echo 0 | tee /proc/sys/net/ipv4/ip_forward >/proc/sys/net/ipv6/conf/all/forwarding
  echo ready
  cat >/dev/null
}

remove_lab() {
  local host
  for host in "$lab"/hosts/*/; do
    if [[ -d $host ]]; then power_off "$(basename "$host")" & fi
  done
  wait
  rm -rf --one-file-system "$lab"
}

# A host's firmware: new namespaces and cgroups for each boot, until it ends without asking for a reboot.
run_host() {
  local host=$1 cgroups status
  mapfile -t cgroups < <(cgroups_of "$host")
  while [[ -e $lab/hosts/$host/powered ]]; do
    status=0
    (
      join_cgroups "${cgroups[@]}"
      [[ -d $lab/hosts/$host/seed ]] || exec unshare --net "$0" "$lab" plug-in "$host"
      exec nsenter --target "$(<"$lab/switch.pid")" --net "$here/emulate.sh" "$lab/hosts/$host" "$(port_of "$host")"
    ) || status=$?
    rm -f "$lab/hosts/$host/pid"
    on_switch ip link delete "$(port_of "$host")" 2>/dev/null || true
    remove_cgroups "${cgroups[@]}"
    # reboot(2) in a PID namespace ends its init with SIGHUP. QEMU now and then crashes as it starts.
    [[ $status == 129 || -d $lab/hosts/$host/seed && $status -gt 128 ]] || break
  done
}

plug_in() {
  local host=$1 port mac ipv4 ipv6
  port=$(port_of "$host")
  read -r mac ipv4 ipv6 <"$lab/hosts/$host/addresses"
  ip link add eth0 address "$mac" type veth peer name "$port" netns "$(<"$lab/switch.pid")"
  on_switch ip link set "$port" master br0 up
  ip link set lo up
  ip link set eth0 up
  ip address add "$ipv4/24" dev eth0
  ip address add "$ipv6/64" dev eth0 nodad
  # Dead ends, but a packet for a Service needs some route before it can be redirected.
  ip route add default via 10.77.0.1
  ip route add default via fd77::1
  exec unshare --mount --pid --uts --ipc --cgroup --fork --kill-child "$here/host-init.sh" "$lab/hosts/$host"
}

power_on() {
  touch "$lab/hosts/$1/powered"
  setsid --fork flock --close "$lab/hosts/$1/running" "$0" "$lab" firmware "$1" </dev/null &>>"$lab/hosts/$1/console"
}

# runc freezes a container for a moment as it starts it, and on cgroup v1 a frozen process cannot die.
thaw() {
  local cgroup state
  cgroup=$(cgroups_of "$1" | grep '^/sys/fs/cgroup/freezer/') || return 0
  while IFS= read -r state; do
    echo THAWED 2>/dev/null >"$state" || true
  done < <(find "$cgroup" -name freezer.state 2>/dev/null)
}

# The cable goes first: a host without power does not close its connections.
power_off() {
  local pid
  rm -f "$lab/hosts/$1/powered"
  on_switch ip link set "$(port_of "$1")" down 2>/dev/null || true
  until flock --wait 0.2 "$lab/hosts/$1/running" true; do
    if pid=$(init_of "$1"); then kill -KILL "$pid" || true; fi
    thaw "$1"
  done
}

throttle() {
  local cgroup
  for cgroup in $(cgroups_of "$1"); do
    if [[ -f $cgroup/cpu.max ]]; then echo "${2}000 100000" >"$cgroup/cpu.max"; fi
    if [[ -f $cgroup/cpu.cfs_quota_us ]]; then echo "${2}000" >"$cgroup/cpu.cfs_quota_us"; fi
  done
}

run_in_host() {
  local pid
  # Until systemd runs, the host's mount namespace may still show this machine's own root.
  if ! pid=$(init_of "$1") || [[ $(<"/proc/$pid/comm") != systemd ]]; then
    echo "$1 is not running" >&2
    exit 255
  fi
  exec nsenter --target "$pid" --mount --uts --ipc --net --pid --cgroup env -i -C /root HOME=/root \
    PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin "${@:2}"
}

case $action in
  switch) exec unshare --net "$0" "$lab" hold-switch ;;
  on) power_on "$1" ;;
  off) power_off "$1" ;;
  throttle) throttle "$@" ;;
  exec) run_in_host "$@" ;;
  outside) exec nsenter --target "$(<"$lab/switch.pid")" --net env -i HOME="$lab" PATH="$lab/bin:$PATH" "$@" ;;
  # Steps that this script runs in new namespaces.
  hold-switch) hold_switch ;;
  firmware) run_host "$1" ;;
  plug-in) plug_in "$1" ;;
  *) exit 2 ;;
esac
