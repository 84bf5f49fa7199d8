"""Which sysctls a kubelet lets a pod set.

kubernetes/kubernetes: allowlist.go and safe_sysctls.go in pkg/kubelet/sysctl, and component-helpers/node/util/sysctl.
"""

import re

_SAFE_FROM = {
    0: "ip_local_port_range tcp_syncookies ping_group_range ip_unprivileged_port_start",
    27: "ip_local_reserved_ports",
    29: "tcp_keepalive_time tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes",
    32: "tcp_rmem tcp_wmem",
    37: "tcp_slow_start_after_idle tcp_notsent_lowat",
}
_IPC = r"kernel\.(sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)|fs\.mqueue\..*"


def _dotted(name):
    return name.translate(str.maketrans("./", "/.")) if re.match(r"[^.]*/", name) else name


def namespace_of(pattern):
    """None for what the kubelet does not know to be namespaced, and so refuses to start with."""
    name = _dotted(pattern).partition("*")[0]
    return "Net" if name.startswith("net.") else "IPC" if re.fullmatch(_IPC, name) else None


def refusal(spec, allowed, minor):
    """Why the kubelet of Kubernetes 1.`minor` rejects a pod, or None."""
    safe = [f"net.ipv4.{name}" for since, names in _SAFE_FROM.items() if since <= minor for name in names.split()]
    patterns = ["kernel.shm_rmid_forced", *safe, *map(_dotted, allowed)]
    for name in (_dotted(each["name"]) for each in (spec.get("securityContext") or {}).get("sysctls") or ()):
        found = next((p for p in patterns if p == name or (p.endswith("*") and name.startswith(p[:-1]))), None)
        if not found:
            return f'forbidden sysctl: "{name}" not allowlisted'
        if spec.get({"Net": "hostNetwork", "IPC": "hostIPC"}[namespace_of(found)]):
            return f'forbidden sysctl: "{name}" not allowed with host {namespace_of(found)} enabled'
    return None
