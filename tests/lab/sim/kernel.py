"""A booted kernel's modules, sysctls and crash kernel, as systemd and the files on the node's disk leave them.

systemd/systemd: src/modules-load/modules-load.c, which obeys modprobe's blacklist and fails no boot, and
src/sysctl/sysctl.c, which runs after it.
"""

import functools
import re
from fnmatch import fnmatchcase
from pathlib import Path

from .formats import documents, page_kib

_NEIGHBOURS = "".join(
    f"net.ipv{family}.neigh.default.gc_thresh{level}={value}\n"
    for family in (4, 6)
    for level, value in ((1, 8192), (2, 32768), (3, 65536))
)
STOCK_FILES = {
    # openshift/machine-config-operator, templates/common/_base/files
    "/etc/modules-load.d/iptables.conf": "ip_tables\n",
    "/etc/sysctl.d/arp.conf": "net.ipv4.conf.all.arp_announce = 2\n",
    "/etc/sysctl.d/enable-userfaultfd.conf": "vm.unprivileged_userfaultfd = 1\n",
    "/etc/sysctl.d/gc-thresh.conf": _NEIGHBOURS,
    "/etc/sysctl.d/inotify.conf": "fs.inotify.max_user_watches = 65536\nfs.inotify.max_user_instances = 8192\n",
    "/etc/sysctl.d/vm-max-map.conf": "vm.max_map_count = 262144\n",
    "/etc/crio/crio.conf.d/00-default": '[crio.runtime]\nlog_level = "info"\ndefault_runtime = "crun"\n',
    "/etc/containers/storage.conf": '[storage]\ndriver = "overlay"\n[storage.options.overlay]\nsize = ""\n',
    # RHEL's package kernel-modules-extra
    "/etc/modprobe.d/sctp-blacklist.conf": "blacklist sctp\n",
    "/etc/modprobe.d/sctp_diag-blacklist.conf": "blacklist sctp_diag\n",
}
BUILT_IN = {"ipv6": "net/ipv6", "tcp_cubic": "net/ipv4", "xfrm_user": "net/xfrm", "configfs": "fs/configfs"}
_ALWAYS_LOADED = ("overlay", "xfs", "virtio_net", "veth", "openvswitch", "geneve", "nf_conntrack", "nf_tables")
_LOADABLE = """
    8021q act_* ah[46] bonding br_netfilter bridge cls_* dm_* dummy esp[46] fou gre gtp i40e iavf ib_* ice ifb ip6_*
    ip6table_* ip_* ipip iptable_* ipvlan iscsi_tcp ixgbe ixgbevf l2tp_* macsec macvlan mlx5_* mpls_* nbd nf_*
    nfnetlink* nft_* nvme* rbd rdma_* sch_* sctp sctp_diag tcp_bbr tipc tls tun uio uio_pci_generic vfio vfio_*
    vhost vhost_net vrf vxlan wireguard xfrm_* xt_*
""".split()  # noqa: SIM905
_FROM_MODULE = {"net.sctp.": "sctp", "net.bridge.": "br_netfilter"}
_INTERFACES = ("all", "default", "lo", "br-ex")
_DEFAULTS = {
    "fs.aio-max-nr": "65536",
    "kernel.core_pattern": "|/usr/lib/systemd/systemd-coredump",
    "kernel.domainname": "(none)",
    "kernel.pid_max": "4194304",
    "kernel.printk": "7\t4\t1\t7",
    "kernel.sem": "32000\t1024000000\t500\t32000",
    "kernel.shmmni": "4096",
    "net.core.default_qdisc": "fq_codel",
    "net.core.netdev_max_backlog": "1000",
    "net.core.somaxconn": "4096",
    **{f"net.core.{side}mem_{limit}": "212992" for side in "rw" for limit in ("default", "max")},
    "net.ipv4.ip_local_port_range": "32768\t60999",
    "net.ipv4.ip_local_reserved_ports": "",
    "net.ipv4.ping_group_range": "0\t2147483647",
    "net.ipv4.tcp_congestion_control": "cubic",
    "net.ipv4.tcp_keepalive_time": "7200",
    "net.ipv4.tcp_rmem": "4096\t131072\t6291456",
    "net.ipv4.tcp_wmem": "4096\t16384\t4194304",
    **dict.fromkeys(("net.ipv4.tcp_mem", "net.ipv4.udp_mem", "net.sctp.sctp_mem"), "188457\t251278\t376914"),
    **dict.fromkeys(("net.sctp.sctp_rmem", "net.sctp.sctp_wmem"), "4096\t16384\t4194304"),
    "net.sctp.cookie_hmac_alg": "sha1",
    "net.sctp.rto_max": "60000",
    "net.sctp.rto_min": "1000",
    "vm.max_map_count": "65530",
    "vm.swappiness": "60",
}


@functools.cache
def _known_sysctls():
    folders = documents(Path(__file__).with_name("sysctls.yml").read_text())[0]
    names = (
        f"{folder.replace('IF', interface)}.{leaf}"
        for folder, leaves in folders.items()
        for interface in (_INTERFACES if "IF" in folder else ("",))
        for leaf in leaves.split()
    )
    return {**dict.fromkeys(names, "0"), **_DEFAULTS}


def lines_in(files, folder):
    """Of a folder's .conf files in the order of their names, without comments."""
    chosen = sorted(path for path in files if path.rpartition("/")[0] == folder and path.endswith(".conf"))
    lines = (line.strip() for path in chosen for line in files[path].splitlines())
    return [line for line in lines if line and line[0] not in "#;"]


def system_sysctls(files):
    """(name, value) as /etc/sysctl.d has them."""
    pairs = (line.partition("=") for line in lines_in(files, "/etc/sysctl.d"))
    return [(name.strip(), value.strip()) for name, equals, value in pairs if equals]


def _values(arguments, *keys):
    return [value for key, _, value in (each.partition("=") for each in arguments) if key in keys]


def _modules(settings):
    banned = ",".join(_values(settings.kernel_args, "module_blacklist", "modprobe.blacklist")).split(",")
    rules = (line.split() for line in lines_in(settings.files, "/etc/modprobe.d"))
    banned += [words[1] for words in rules if words[0] == "blacklist" and words[1:]]
    asked = {name.replace("-", "_") for name in lines_in(settings.files, "/etc/modules-load.d")} - BUILT_IN.keys()
    found = {name for name in asked if any(fnmatchcase(name, pattern) for pattern in _LOADABLE)}
    return (found | set(_ALWAYS_LOADED)) - {name.replace("-", "_") for name in banned}


def _crash_kib(arguments, total_kib):
    """torvalds/linux kernel/crash_reserve.c: the last argument counts, as a size or as sizes by ranges of memory."""
    given = "".join(_values(arguments, "crashkernel")[-1:])
    for start, end, size in re.findall(r"(\d+[KMG])-(\d+[KMG])?:(\d+[KMG])", given):
        if page_kib(start) <= total_kib and (not end or total_kib < page_kib(end)):
            return page_kib(size)
    return page_kib(given) if re.fullmatch(r"\d+[KMG]", given) else 0


class Kernel:
    def __init__(self, settings, total_kib):
        self.modules = _modules(settings)
        self.crash_kib = _crash_kib(settings.kernel_args, total_kib)
        self.crash_loaded = bool(self.crash_kib) and "kdump.service" in settings.enabled_units
        absent = tuple(prefix for prefix, module in _FROM_MODULE.items() if module not in self.modules)
        self.sysctls = {name: value for name, value in _known_sysctls().items() if not name.startswith(absent)}
        for name, value in system_sysctls(settings.files):
            self.write(name, value)

    def write(self, name, text):
        """False if the kernel refuses it. It reads numbers in any base, and shows them in decimal, between tabs."""
        if name not in self.sysctls:
            return False
        if not re.fullmatch(r"[-\d\t]+", _known_sysctls()[name]):
            self.sysctls[name] = text
            return True
        old = self.sysctls[name].split()
        try:
            new = [str(int(word, 8 if re.fullmatch(r"0\d+", word) else 0)) for word in text.split()[: len(old)]]
        except ValueError:
            return False
        self.sysctls[name] = "\t".join(new + old[len(new) :])
        return True
