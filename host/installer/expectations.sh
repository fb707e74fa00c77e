# shellcheck shell=bash
# What the description's settings expect of this host. Each `expects` row of install.tsv calls expect_KIND VALUE, with
# WHO naming the setting.

check_expectations() {
  local row kind value WHO
  for row in "${EXPECTATIONS[@]}"; do
    IFS=$'\t' read -r kind value WHO <<<"$row"
    "expect_$kind" "$value"
  done
}

# lacks WHAT REMEDY
lacks() { problem "$WHO needs $1." "$2"; }

is_at_least() { printf '%s\n' "$2" "$1" | sort -CV; }

# --- The kernel

expect_kernel() {
  is_at_least "$(uname -r)" "$1" || lacks "Linux $1, and this host runs $(uname -r)" "Update the kernel, or change that setting."
}

expect_module() {
  has_module "$1" || lacks "the kernel module $1, which this host lacks" \
    "Install the running kernel's modules (linux-modules-extra-$(uname -r) or kernel-modules-extra-$(uname -r)), or reboot into the newest kernel."
}

expect_packet_queue() {
  has_module "$1" || warning "$WHO needs the kernel module $1, so NetworkPolicies will not be enforced on this host." \
    "Install the running kernel's modules, or a distribution's kernel."
}

# A container, or a kernel with all built in, has no list of modules. There the feature itself is asked for.
has_module() {
  [[ ! -d /sys/module/$1 ]] || return 0
  if [[ -d /lib/modules/$(uname -r) ]] && have modprobe; then
    modprobe -nq -- "$1"
    return
  fi
  case $1 in
    br_netfilter) [[ -d /proc/sys/net/bridge ]] ;;
    overlay | erofs) grep -qw "$1" /proc/filesystems ;;
    ip_vs*) [[ -e /proc/net/ip_vs ]] ;;
    bridge | dummy | veth | vxlan | wireguard) ! have ip || [[ $(unshare --net ip link add probe type "$1" 2>&1) != *'Unknown device type'* ]] ;;
    nft_queue) ! have nft || ! unshare --net nft list tables &>/dev/null || unshare --net nft 'add table t; add chain t c; add rule t c queue' 2>/dev/null ;;
    *) true ;; # nothing shows the others but their use
  esac
}

expect_ipv6() {
  [[ -e /proc/net/if_inet6 && $(</proc/sys/net/ipv6/conf/all/disable_ipv6) == 0 ]] ||
    lacks "IPv6, which is turned off on this host" "Remove ipv6.disable from the kernel's command line, and disable_ipv6 from /etc/sysctl.d."
}

# With accept_ra at 1, the kernel drops a route that it learnt from a router as soon as it forwards packets.
expect_ipv6_route() {
  local device
  have ip || return 0
  for device in $(ip -6 route show default proto ra | grep -o 'dev [^ ]*' | cut -c5- | sort -u); do
    [[ $(<"/proc/sys/net/ipv6/conf/$device/accept_ra") == 1 ]] || continue
    problem "$device has its IPv6 default route from a router, and would lose it when this host forwards pods' packets." \
      "Run 'sysctl -w net/ipv6/conf/$device/accept_ra=2', and keep that setting in /etc/sysctl.d."
  done
}

# Without it, containerd takes AppArmor for absent.
expect_apparmor() {
  [[ $(cat /sys/module/apparmor/parameters/enabled 2>/dev/null) != Y ]] || have apparmor_parser ||
    warning "the kernel has AppArmor, but apparmor_parser is missing, so pods run unconfined." \
      "Install the package apparmor. Until then, pods that name a profile fail."
}

# In a user namespace, a kubelet that is allowed to does without what it cannot have.
is_excused() { [[ $1 == *excused && $(</proc/self/uid_map) != *' 4294967295' ]]; }

expect_kernel_log() { [[ -e /dev/kmsg ]] || is_excused "$1" || lacks "/dev/kmsg, which this host lacks" "In a container, pass that device in."; }

expect_writable_sysctl() { is_excused "$1" || check_writable_sysctl "${1% excused}"; }

check_writable_sysctl() {
  local key=${1%=*}
  local file=/proc/sys/${key//.//}
  # A key that is not there comes with its module.
  [[ ! -e $file || -w $file || $(<"$file") == "${1#*=}" ]] ||
    lacks "$1, and this host may not set it" "In a container, set it on the machine around it, or make /proc/sys writable."
}

expect_sysctl() {
  local later report=problem
  check_writable_sysctl "$1"
  later=$(last_sysctl_after_ours "${1%=*}")
  [[ -n $later && ${later%% *} != "${1#*=}" ]] || return 0
  # The CNI plugins turn forwarding back on with the next pod.
  [[ $1 != net.* ]] || report=warning
  "$report" "$WHO needs $1, and ${later#* } sets it to ${later%% *} at each boot." "Remove that line."
}

# Prints a value and its file. Of files with one name, systemd reads the one in the last of these folders.
last_sysctl_after_ours() {
  local path name value found=''
  local -A paths=()
  for path in {/usr/lib,/usr/local/lib,/run,/etc}/sysctl.d/*.conf; do paths[${path##*/}]=$path; done
  while read -r name; do
    [[ $name > 90-kubernetes.conf && -f ${paths[$name]} ]] || continue
    value=$(sed -nE "s|^\s*-?${1//./[./]}\s*=\s*(\S+).*|\1|p" "${paths[$name]}" | tail -n1)
    [[ -z $value ]] || found="$value ${paths[$name]}"
  done < <(printf '%s\n' "${!paths[@]}" | sort)
  echo "$found"
}

# --- Cgroups

has_cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

expect_cgroup_v2() {
  has_cgroup_v2 || lacks "cgroup v2, and this host uses v1" "Boot with systemd.unified_cgroup_hierarchy=1, or remove that setting."
}

expect_no_cgroup_v1() {
  has_cgroup_v2 || problem "this host uses cgroup v1, which the kubelet of Kubernetes $1 refuses." \
    "Boot with systemd.unified_cgroup_hierarchy=1, or set kubelet.allowCgroupV1 to true."
}

expect_cgroups() {
  local controller present file="the kernel's command line"
  if has_cgroup_v2; then present=$(</sys/fs/cgroup/cgroup.controllers); else present=$(cut -d: -f2 /proc/self/cgroup); fi
  for controller in /boot/cmdline.txt /boot/firmware/cmdline.txt; do
    [[ ! -f $controller ]] || file="the one line of $controller"
  done
  for controller in $1; do
    grep -qw "$controller" <<<"$present" || lacks "the $controller cgroup, which is off on this host" \
      "Add cgroup_enable=$controller to $file, in place of any cgroup_disable=$controller, and reboot."
  done
}

# --- Processors, memory and disks

# Spells out a list such as 0-2,5, one number a line.
numbers_in() {
  local span
  for span in ${1//,/ }; do
    if [[ $span =~ ^([0-9]{1,4})(-([0-9]{1,4}))?$ ]]; then seq "${BASH_REMATCH[1]}" "${BASH_REMATCH[3]:-${BASH_REMATCH[1]}}"; else echo "$span"; fi
  done
}

expect_cpus() {
  local online
  online=$(</sys/devices/system/cpu/online)
  [[ -z $(comm -23 <(numbers_in "$1" | sort -u) <(numbers_in "$online" | sort)) ]] ||
    lacks "the CPUs $1, and this host has $online" "Name only CPUs that it has."
}

# reserves WANTED PRESENT UNIT. Bash's numbers end at 18 digits.
reserves() {
  ((${#1} <= 18 && $1 <= $2)) || problem "$WHO set aside $1 $3, and this host has only $2." "Set aside less on $NODE."
}

expect_millicores() { reserves "$1" $(($(getconf _NPROCESSORS_ONLN) * 1000)) "thousandths of a CPU"; }

memory_kilobytes() { grep -om1 '[0-9]\+' /proc/meminfo; }

expect_advised_memory() {
  local megabytes=$(($(memory_kilobytes) / 1024))
  ((megabytes >= $1)) || warning "this host has $megabytes MB of memory, and $NODE should have $1 MB." \
    "Give it more, or expect the kernel to kill services under load."
}

expect_no_swap() {
  ! grep -qsv '^Filename' /proc/swaps || problem "swap is on, and the kubelet is set to refuse it." \
    "Run 'swapoff -a' and take swap out of /etc/fstab, or keep it by setting kubelet.swap in cluster.yaml."
}

expect_memory() { reserves "$1" $(($(memory_kilobytes) * 1024)) "bytes of memory"; }

nearest_folder() {
  local folder=/${1#/}
  while [[ ! -d $folder/ ]]; do folder=${folder%/*}; done
  echo "$folder/"
}

expect_disk() { reserves "${1##* }" $(($(stat -fc '%b * %S' "$(nearest_folder "${1% *}")"))) "bytes of the disk of ${1% *}"; }

# A kernel without NUMA lists no node, and has one.
numa_nodes() { numbers_in "$(cat /sys/devices/system/node/online 2>/dev/null || echo 0)"; }

expect_numa_node() {
  local nodes
  mapfile -t nodes < <(numa_nodes)
  contains "$1" "${nodes[@]}" || lacks "the NUMA node $1, and this host has: ${nodes[*]}" "Name only nodes that it has."
}

expect_numa_nodes_at_most() {
  (($(numa_nodes | wc -l) <= $1)) || lacks "a host with at most $1 NUMA nodes" \
    "Raise max-allowable-numa-nodes in topologyManagerPolicyOptions."
}

expect_file_system() {
  local snapshotter=${1%% *} folder type
  folder=$(nearest_folder "${1#* }")
  type=$(stat -fc %T "$folder")
  case $snapshotter:$type in
    overlayfs:xfs) [[ $(xfs_info "$folder" 2>/dev/null) != *ftype=0* ]] && return || type='xfs with ftype=0' ;;
    overlayfs:overlayfs | overlayfs:nfs) ;;
    overlayfs:* | btrfs:btrfs | zfs:zfs) return ;;
  esac
  problem "$WHO, $snapshotter, cannot work on $type, where $folder is." \
    "Put containerd.root on another file system, or choose another snapshotter."
}

# --- Files, programs and addresses

will_exist() { [[ -e $1 || -n ${FILE_KIND[$1]:-}${BINARY_URL[$1]:-} ]]; }

expect_file() { will_exist "$1" || lacks "$1, which this host lacks" "Put it there, or change that setting."; }

# A user that is yet to be made owns nothing, like nobody. Each service has a /tmp of its own.
expect_readable() {
  local user=${1%% *} path=${1#* } as=(--reuid 65534 --regid 65534 --clear-groups)
  local remedy="Put it into the bundle's secrets/user/, and write secrets/user/NAME in its place."
  [[ -e $path && -z ${FILE_KIND[$path]:-} ]] || return 0
  if id "$user" &>/dev/null; then as=(--reuid "$user" --regid "$user" --init-groups); fi
  if [[ $(realpath -- "$path") =~ ^(/var)?/tmp/ ]]; then
    lacks "$path, and does not see this host's temporary files" "$remedy"
  elif ! setpriv "${as[@]}" test -r "$path"; then
    lacks "$path, which its user $user cannot read" "$remedy Or let that user read it."
  fi
}

can_run() { if [[ $1 == /* ]]; then will_exist "$1"; else will_exist "${FACT[binDir]}/$1" || have "$1"; fi; }

expect_executable() { can_run "$1" || lacks "the program $1, which this host lacks" "Install it, or change that setting."; }

expect_optional_runtime() {
  can_run "$1" || warning "$WHO needs the program $1, which this host lacks." "Until you install it, pods that ask for that runtime fail."
}

expect_no_packaged_containerd() {
  ! is_ours "$UNIT_DIR/containerd.service" && [[ -f /usr/lib/systemd/system/containerd.service || -f /lib/systemd/system/containerd.service ]] || return 0
  warning "a package has installed containerd, and the bundle's will run in its place." \
    "To keep the package's, as Docker may need, set containerd.enable to false."
}

# The runtime uses the first file of the folder, and ignores the rest.
expect_first_cni() {
  local path
  for path in "${1%/*}"/*.{conf,conflist,json}; do
    [[ ! $path < $1 ]] || is_ours "$path" || problem "$path sorts before ${1##*/}, so pods would get that network." "Move it out of ${1%/*}."
  done
}

expect_name_server() {
  [[ -n $(upstream_resolver_list) ]] || warning "this host knows no name server that pods can reach, so they will resolve only the cluster's own names." \
    "Name one that is not on loopback in /etc/resolv.conf, or in systemd-resolved or NetworkManager."
}

expect_nft() {
  have nft && [[ $(nft --version) =~ v([0-9.]+) ]] || return 0
  is_at_least "${BASH_REMATCH[1]}" "$1" || lacks "nft $1, and this host has ${BASH_REMATCH[1]}" "Update nftables, or change that setting."
}

expect_address() {
  ! have ip || [[ -n $(interface_of "$1") ]] || lacks "the address $1, which this host lacks" "Give one of its own."
}

expect_interface() { [[ -e /sys/class/net/$1 ]] || lacks "the interface $1, which this host lacks" "Name one of: $(cd /sys/class/net && echo *)"; }

# One that has not arrived yet is waited for, like any key.
expect_login() {
  local file
  file=$(newest_copy "$1")
  [[ ! -f $file ]] || (read_login "$file") &>/dev/null || lacks "a login in ${file#"$BUNDLE"/}" "Write one line there, as USER:PASSWORD."
}

expect_policy() {
  local file=${1% *} wanted=${1##* } pattern='"policyName": *"([^"]*)"'
  [[ -f $file && $(<"$file") =~ $pattern && ${BASH_REMATCH[1],,} != "${wanted,,}" ]] || return 0
  problem "$WHO is $wanted, and the kubelet exits because $file says ${BASH_REMATCH[1]}." \
    "Drain the node, stop its kubelet, and delete that file."
}

# With a user called kubelet, pods' user namespaces take their ids from that user's range.
expect_subordinate_ids() {
  local ids=${1% *} pods=${1#* } range first length
  have getsubids && id kubelet &>/dev/null || return 0
  range=$(getsubids kubelet 2>/dev/null) || true
  read -r _ _ first length <<<"$range"
  if [[ $range == "$(getsubids -g kubelet 2>/dev/null)" && $range != *$'\n'* && $length =~ ^[0-9]+$ ]] &&
    ((first >= ids && first % ids == 0 && length % ids == 0 && length >= ids * pods)); then
    return
  fi
  lacks "one range of ids for the user kubelet, large enough for $pods pods" \
    "Give that user only the line kubelet:$((ids * 256)):$((ids * pods)), in /etc/subuid and /etc/subgid alike, or remove the user."
}
