#!/bin/sh
# The first process of a cluster node's namespaces: hides the host, then waits until its input is closed.
# Usage: pacemaker_node.sh NAME UNPACKED_PACKAGES SCRATCH_FOLDER
set -eu
name=$1 packages=$2 scratch=$3
[ $$ = 1 ] || { echo "not in a PID namespace of its own" >&2; exit 1; }

hostname "$name"
ip link set lo up

# A Pacemaker that panics reboots through sysrq, and Corosync tunes the kernel and its cgroup.
[ ! -e /proc/sysrq-trigger ] || mount --bind /dev/null /proc/sysrq-trigger
mount --bind -o ro /proc/sys /proc/sys
mount -t tmpfs tmpfs /sys/fs/cgroup

mount -t tmpfs tmpfs "$scratch"
mkdir "$scratch/usr" "$scratch/etc" "$scratch/work"
cp -a "$packages/usr/." "$scratch/usr"
[ ! -d "$packages/lib" ] || cp -a "$packages/lib/." "$scratch/usr/lib"
mount -t overlay overlay -o "lowerdir=$scratch/usr:/usr" /usr
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$scratch/etc,workdir=$scratch/work" /etc
for folder in /run /dev/shm /var/log /var/lib /var/cache; do
    mount -t tmpfs tmpfs "$folder"
done
ldconfig -X

getent group haclient >/dev/null || echo "haclient:x:18900:" >>/etc/group
getent passwd hacluster >/dev/null || echo "hacluster:x:18900:18900::/var/lib/pacemaker:/bin/false" >>/etc/passwd
mkdir -p /etc/corosync /var/lib/corosync /run/resource-agents
install -d -o hacluster -g haclient /var/log/pacemaker /var/lib/pacemaker
for folder in cib pengine cores blackbox; do
    install -d -o hacluster -g haclient "/var/lib/pacemaker/$folder"
done

echo ready
cat >/dev/null
