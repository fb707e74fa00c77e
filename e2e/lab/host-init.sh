#!/usr/bin/env bash
# host-init.sh HOST_FOLDER
# PID 1 of a host's new namespaces: assembles its root and becomes systemd. Whatever a container needs that
# a real host does not is done here, so that the bundle under test is the one that users get.
set -euo pipefail
((BASHPID == 1)) || exit 2
host=$1 root=$1/root
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kubeloom

mount_disk() {
  local folder
  # `volatile` makes fsync free, so one host's copying cannot stall another's etcd. It wants a new work folder.
  rm -rf "$host/work"
  mkdir -p "$host/work" "$root"
  mount -t overlay overlay -o "volatile,lowerdir=$(<"$host/layers"),upperdir=$host/disk,workdir=$host/work" "$root"
  # These hold overlays themselves, and overlays do not stack.
  for folder in containerd docker kubelet; do
    mkdir -p "$host/$folder" "$root/var/lib/$folder"
    mount --bind "$host/$folder" "$root/var/lib/$folder"
  done
  mkdir -p "$root/opt/lab"
  mount --bind -o ro "$cache" "$root/opt/lab"
  mount -t tmpfs -o mode=755 tmpfs "$root/run"
}

# shadow KEY VALUE: a plain file stands in for a sysctl of the whole machine.
shadow() {
  local file=$host/sysctl.${1//\//.}
  echo "$2" >"$file"
  mount --bind "$file" "$root/proc/sys/$1"
}

# /proc/sys is read-only, but for net/, which belongs to the host's network namespace.
mount_proc() {
  local key
  mount -t proc proc "$root/proc"
  mount --bind "$root/proc/sys" "$root/proc/sys"
  mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
  mount -o remount,bind,ro "$root/proc/sys"
  if [[ -e $root/proc/sysrq-trigger ]]; then mount --bind -o ro "$root/proc/sysrq-trigger"{,}; fi
  # The bundle, the kubelet and kube-proxy write these. They start as a stock kernel has them.
  for key in vm/{overcommit_memory,panic_on_oom}=0 kernel/{panic,panic_on_oops}=0 kernel/keys/root_maxkeys=1000000 \
    kernel/keys/root_maxbytes=25000000 fs/inotify/max_user_{instances=128,watches=8192} net/netfilter/nf_conntrack_max=65536; do
    shadow "${key%=*}" "${key#*=}"
  done
  shadow kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
}

# In its cgroup namespace, the host sees its own cgroup as the root of each hierarchy.
mount_sys() {
  local controllers cgroups=$root/sys/fs/cgroup
  mount -t sysfs -o ro sysfs "$root/sys"
  if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    mount -t cgroup2 cgroup2 "$cgroups"
    return
  fi
  mount -t tmpfs -o mode=755 tmpfs "$cgroups"
  while IFS=: read -r _ controllers _; do
    case $controllers in
      '') mount -m -t cgroup2 cgroup2 "$cgroups/unified" ;;
      name=*) mount -m -t cgroup -o "none,$controllers" cgroup "$cgroups/${controllers#name=}" ;;
      *) mount -m -t cgroup -o "$controllers" cgroup "$cgroups/$controllers" ;;
    esac
  done </proc/self/cgroup
  mount -o remount,ro "$cgroups"
}

mount_dev() {
  local device name major minor
  mount -t tmpfs -o mode=755 tmpfs "$root/dev"
  # The kubelet must open kmsg, but the machine's kernel log is not the host's: it gets a null device.
  for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0 kmsg:1:3; do
    IFS=: read -r name major minor <<<"$device"
    mknod -m 666 "$root/dev/$name" c "$major" "$minor"
  done
  mkdir "$root/dev/shm"
  mount -m -t devpts -o newinstance,ptmxmode=0666,mode=620,gid=5 devpts "$root/dev/pts"
  ln -s pts/ptmx "$root/dev/ptmx"
}

# /proc is still the machine's, so this is the number by which the lab can reach the host.
read -r pid _ </proc/self/stat
echo "$pid" >"$host/pid"
hostname "${host##*/}"
mount_disk
mount_proc
mount_sys
mount_dev

cd "$root"
mkdir -p .machine
pivot_root . .machine
hash -r
umount --lazy /.machine
rmdir /.machine
# systemd leaves this out in a container, and the kubelet's volumes need it.
mount --make-rshared /
exec env -i container=lab /usr/bin/setpriv \
  --bounding-set -sys_module,-sys_time,-sys_rawio,-syslog,-audit_control,-audit_read /lib/systemd/systemd
