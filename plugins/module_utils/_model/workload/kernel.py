"""What a workload needs of its nodes' kernel: the sysctls that a kubelet allows, and the module for SCTP."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..node_config.spec import sysctl_name
from ..objects import Object
from ..pods import all_containers
from ..profile.fields import listed
from .answers import Answers
from .node import NodeShape
from .spec import WorkloadSpec
from .templates import Template, dig, is_core, pod_of, title_of
from .unmanaged import FOUND_NODES

# The first minor version of Kubernetes that takes each for safe (pkg/kubelet/sysctl/safe_sysctls.go). 0 stands for
# any that OpenShift 4.14 or later has.
_SAFE_SINCE = {
    "kernel.shm_rmid_forced": 0,
    **{
        f"net.ipv4.{name}": minor
        for minor, names in {
            0: "ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range tcp_syncookies",
            29: "tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time",
            32: "tcp_rmem tcp_wmem",
            37: "tcp_notsent_lowat tcp_slow_start_after_idle",
        }.items()
        for name in names.split()
    },
}
_IPC = re.compile(r"kernel\.(sem$|shm|msg)|fs\.mqueue\.")
# The kubelet takes all of net.* for namespaced, but Linux keeps these for the whole machine.
_HOST_WIDE = re.compile(
    r"net\.(core\.(?!somaxconn$|txrehash$|rps_default_mask$|xfrm_)|ipv[46]\.neigh\.default\.|ipv4\.(tcp|udp)_mem$"
    r"|ipv4\.tcp_max_orphans$|(netfilter\.)?nf_conntrack_(max|buckets|expect_max)$|sctp\.sctp_[rw]?mem$)"
)


def sysctls_of(spec: Object) -> list[str]:
    return [sysctl_name(str(one.get("name"))) for one in listed(spec.get("securityContext"), "sysctls")]


def check_sysctls(template: Template, shape: NodeShape, kubelets: Sequence[str], findings: Answers) -> None:
    """Follows the kubelet's pkg/kubelet/sysctl/allowlist.go. `kubelets` are the versions on the pool's nodes."""

    def tell(certain: bool, reason: str, remediation: str) -> None:
        findings.add("error" if certain else "warning", "admitted", "sysctl", template.title, reason, remediation)
        if not certain:
            findings.add("unknown", "admitted", "sysctl", template.title, f"{name} may keep the pod from starting")

    versions = [re.match(r"v?1\.([0-9]+)\.", version) for version in kubelets]
    oldest = min((int(one[1]) for one in versions if one), default=None) if all(versions) else None
    allowed = [sysctl_name(str(one)) for one in shape.kubelet.get("allowedUnsafeSysctls") or ()]
    for name in sysctls_of(template.spec):
        shared = "hostNetwork" if name.startswith("net.") else "hostIPC" if _IPC.match(name) else None
        listed = any(name == one or (one.endswith("*") and name.startswith(one[:-1])) for one in allowed)
        since = _SAFE_SINCE.get(name)
        on_node = f"Set it for the whole node, in node_config.sysctls of pool {shape.pool}"
        allow = f"Add it to node_config.allowed_unsafe_sysctls of pool {shape.pool}"
        if not shared:
            tell(True, f"the sysctl {name} is not namespaced, so no pod may set it (SysctlForbidden)", on_node)
        elif template.spec.get(shared):
            tell(True, f"a pod with {shared} may not set the sysctl {name} (SysctlForbidden)", on_node)
        elif listed:
            if _HOST_WIDE.match(name):
                tell(False, f"the sysctl {name} is allowed, but most kernels have it only for the whole node", on_node)
        elif since and oldest is None:
            reason = f"the sysctl {name} is safe from Kubernetes 1.{since}, and the nodes' version is not known"
            findings.add("unknown", "admitted", "sysctl", template.title, reason, allow)
        elif since is None or since > (oldest or 0):
            # Where the site gives the kubelet no setting, somebody else's KubeletConfig may allow it.
            reason = f"the sysctl {name} is unsafe, and the site does not allow it on {shape.pool} (SysctlForbidden)"
            tell(bool(shape.kubelet), reason, on_node if _HOST_WIDE.match(name) else allow)


def check_sctp(workload: WorkloadSpec, findings: Answers) -> None:
    """Only a warning: an SCTP stack in user space needs no module, and another MachineConfig may load it."""
    if FOUND_NODES in workload.plan or "sctp" in (dig(workload.plan, "node_config", "kernel_modules") or ()):
        return
    for title in map(title_of, filter(_uses_sctp, workload.manifests)):
        reason = f"it uses SCTP, and pool {workload.pool} does not load the kernel module sctp"
        findings.add("warning", "scheduled", "sctp", title, reason, "Add sctp to the pool's node_config.kernel_modules")


def _uses_sctp(manifest: Object) -> bool:
    spec = dig(pod_of(manifest), "spec") or {}
    holders = [manifest.get("spec")] if is_core(manifest, "Service") else all_containers(spec) if spec else []
    ports = (port for holder in holders for port in listed(holder, "ports"))
    return any(port.get("protocol") == "SCTP" for port in ports) or any(
        name.startswith("net.sctp.") for name in sysctls_of(spec)
    )
