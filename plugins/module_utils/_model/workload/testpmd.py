"""Generates a DPDK testpmd pod for some of a pool's networks, with the account and rights that it needs."""

from __future__ import annotations

import copy
import math
from collections import Counter
from fractions import Fraction
from typing import Any

from ..._core.problems import Problems, suggest
from ..._core.quantity import format_quantity, parse_quantity
from ..objects import Object, is_terminating
from ..pods import PAGES_PREFIX
from ..profile.pages import PAGE_KIB, resource_name
from .node import NodeShape
from .spec import WorkloadSpec
from .templates import dig, is_core

TESTPMD_OPTIONS: dict[str, dict[str, Any]] = {
    "network": {},
    "networks": {"type": "list", "elements": "str"},
    "cpus": {"type": "int"},
    "memory": {"type": "raw", "default": "1Gi"},
    "hugepages": {"type": "raw", "default": "1Gi"},
    "hugepage_size": {"choices": list(PAGE_KIB)},
    "image": {"default": "registry.redhat.io/openshift4/dpdk-base-rhel9:v4.20"},
    "forward_mode": {"choices": ["io", "mac", "macswap", "rxonly", "txonly", "icmpecho"], "default": "macswap"},
    "attachments": {"type": "list", "elements": "str"},
    "eal_args": {"type": "list", "elements": "str", "default": []},
    "args": {"type": "list", "elements": "str", "default": []},
    "startup_probe": {"type": "bool", "default": True},
    "capabilities": {"type": "list", "elements": "str", "default": []},
}
_RBAC = "rbac.authorization.k8s.io"
PRIVILEGED_LABELS = {
    **{f"pod-security.kubernetes.io/{mode}": "privileged" for mode in ("enforce", "audit", "warn")},
    "security.openshift.io/scc.podSecurityLabelSync": "false",
}
PINNED_ANNOTATIONS = {
    **{f"{name}.crio.io": "disable" for name in ("cpu-load-balancing", "cpu-quota", "irq-load-balancing")},
    "openshift.io/required-scc": "privileged",
}
# A privileged container sees the host's cgroup tree, so its CPUs come from /proc. DPDK numbers its threads below 128,
# so they are mapped onto the CPUs and not named after them. Users' arguments arrive in "$@", never in this text.
_SCRIPT = """\
set -euf
cpus=$(sed -n 's/^Cpus_allowed_list:[[:space:]]*//p' /proc/self/status)
lcores= count=0
for range in $(echo "$cpus" | tr , ' '); do
  for cpu in $(seq "${range%-*}" "${range#*-}"); do
    lcores="${lcores:+$lcores,}$count@$cpu" count=$((count + 1))
  done
done
devices=
for variable in $DEVICE_VARIABLES; do
  addresses=$(printenv "$variable") || { echo "$variable is not set, so there is no VF" >&2; exit 1; }
  for address in $(echo "$addresses" | tr , ' '); do devices="$devices --allow $address"; done
done
program=$(command -v dpdk-testpmd || command -v testpmd) || { echo "the image has no testpmd" >&2; exit 1; }
exec "$program" --lcores "$lcores" $devices --in-memory "$@"
"""
# testpmd only logs a VF that it cannot open, and runs on (DPDK, app/test-pmd/testpmd.c). --nb-ports makes it exit
# instead. It opens its --cmdline-file once the ports have started, so a FIFO there tells the startup probe of that.
# Unlike a readiness probe, that one does not go on interrupting the forwarding CPUs.
_STARTED = "${TMPDIR:-/tmp}/testpmd-started"
_PORT_CHECK = f"""\
mkfifo "{_STARTED}.fifo"
(: >"{_STARTED}.fifo" && : >"{_STARTED}") >/dev/null 2>&1 &
set -- "$@" "--cmdline-file={_STARTED}.fifo"
""".replace("$", "$$")
_STARTUP_PROBE = {
    "exec": {"command": ["/bin/sh", "-c", f'test -e "{_STARTED}"']},
    "periodSeconds": 2,
    "timeoutSeconds": 5,
    "failureThreshold": 150,
}
# With these the ports are not the VFs alone, or the one --cmdline-file that older versions take is in use.
_OWN_PORTS = ("--vdev", "-a", "--allow", "-w", "--no-pci", "--cmdline-file")


def testpmd_manifests(entry: WorkloadSpec, options: Object, problems: Problems) -> list[Object]:
    plan, where = entry.plan, f"{entry.where}.testpmd"
    errors_before = len(problems.errors)
    shape = NodeShape.of(plan)
    networks = _networks(options, plan, where, problems)
    attachments = options["attachments"] or _attachments(networks, entry.namespace, where, problems)
    cpus = max(2, shape.threads or 2) if options["cpus"] is None else options["cpus"]
    if cpus < 2:
        problems.error(f"{where}.cpus", cpus, "must be 2 or more: one runs testpmd, and the others forward")
    memory = checked_size(options, "memory", where, problems)
    pages = checked_pages(options, plan, shape, where, problems)
    if len(problems.errors) > errors_before:
        return []
    devices = Counter(network["resource"] for network in networks)
    amounts = {"cpu": cpus, "memory": format_quantity(math.ceil(memory), binary=True), **pages, **devices}
    pod = _pod(entry, options, {name: str(amount) for name, amount in amounts.items()}, networks, attachments)
    return [*privileged_rights(entry.name, entry.namespace), pod]


def _networks(options: Object, plan: Object, where: str, problems: Problems) -> list[Object]:
    """One for each port, so a network that is named twice gives two VFs."""
    known = [network["name"] for network in plan.get("networks") or []]
    if bool(options["network"]) == bool(options["networks"]):
        problems.error(where, None, "needs exactly one of network and networks", suggest("", known))
        return []
    names = options["networks"] or [options["network"]]
    return list(filter(None, [dpdk_network(name, plan, where, problems) for name in names]))


def dpdk_network(name: str, plan: Object, where: str, problems: Problems) -> Object | None:
    known = {network["name"]: network for network in plan.get("networks") or []}
    if name not in known:
        problems.error(f"{where}.network", name, f"is not a network of pool {plan['name']}", suggest(name, known))
    elif known[name]["device_type"] == "netdevice" and known[name]["nic"] != "mellanox":
        reason = "leaves its VFs with the kernel's driver, where DPDK cannot use them"
        problems.error(f"{where}.network", name, reason, "Give the network device_type: vfio-pci")
    return known.get(name)


def device_variable(network: Object) -> str:
    """Where the device plugin tells a container the addresses of its VFs."""
    return f"PCIDEVICE_OPENSHIFT_IO_{network['resource_name'].upper()}"


def _attachments(networks: list[Object], namespace: str, where: str, problems: Problems) -> list[str]:
    """Mellanox's driver works through the kernel's interface, which has to be moved into the pod."""
    names = []
    for network in networks:
        own = [attachment["name"] for attachment in network["attachments"] if attachment["namespace"] == namespace]
        if network["nic"] == "mellanox" and not own:
            reason = f"has no attachment in {namespace}, and a Mellanox VF needs one"
            problems.error(f"{where}.network", network["name"], reason, "Add one, or name one in testpmd.attachments")
        names += own[:1] if network["nic"] == "mellanox" else []
    return names


def checked_size(options: Object, key: str, where: str, problems: Problems) -> Fraction:
    try:
        size = parse_quantity(options[key])
        if size < 2**20:
            raise ValueError("is less than 1Mi")
    except ValueError as error:
        problems.error(f"{where}.{key}", options[key], str(error), "Give a size with its unit, such as 1Gi")
        return Fraction(0)
    return size


def checked_pages(options: Object, plan: Object, shape: NodeShape, where: str, problems: Problems) -> dict[str, str]:
    """The amount, rounded up to whole pages of the chosen size, or else of the pool's largest."""
    size = checked_size(options, "hugepages", where, problems)
    offered = [name for name in shape.whole if name.startswith(PAGES_PREFIX)]
    if not offered:
        problems.error(where, None, f"needs huge pages, and pool {plan['name']} has none", "Add them to its profile")
        return {}
    chosen = [resource_name(options["hugepage_size"])] if options["hugepage_size"] else offered
    page, name = max((parse_quantity(name.removeprefix(PAGES_PREFIX)), name) for name in chosen)
    return {name: format_quantity(math.ceil(size / page) * page, binary=True)}


def _pod(
    entry: WorkloadSpec, options: Object, amounts: dict[str, str], networks: list[Object], attachments: list[str]
) -> Object:
    variables = dict.fromkeys(map(device_variable, networks))
    forwarding = min(int(amounts["cpu"]) - 1, len(networks))
    # Without a period for its statistics testpmd reads standard input, and ends when that is closed.
    own = [f"--nb-cores={forwarding}", f"--forward-mode={options['forward_mode']}", "--auto-start", "--stats-period=60"]
    capabilities = list(dict.fromkeys(["IPC_LOCK", "SYS_ADMIN", *options["capabilities"]]))
    container: Object = {
        "name": "testpmd",
        "image": options["image"],
        # The kubelet turns $$ into $, and would replace a $(NAME).
        "command": ["/bin/sh", "-c", _SCRIPT.replace("$", "$$"), "testpmd"],
        "args": [text.replace("$", "$$") for text in (*options["eal_args"], "--", *own, *options["args"])],
        "env": [{"name": "DEVICE_VARIABLES", "value": " ".join(variables)}],
        "resources": {"requests": amounts, "limits": dict(amounts)},
        "securityContext": {"privileged": True, "runAsUser": 0, "capabilities": {"add": capabilities}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "hugepages", "mountPath": "/dev/hugepages"}],
    }
    if not any(text.startswith(_OWN_PORTS) for text in (*options["eal_args"], *options["args"])):
        container["command"][2] = container["command"][2].replace("\nexec ", f"\n{_PORT_CHECK}exec ")
        container["args"].insert(len(options["eal_args"]) + 1, f"--nb-ports={len(networks)}")
        if options["startup_probe"]:
            container["startupProbe"] = copy.deepcopy(_STARTUP_PROBE)
    annotations = {
        **PINNED_ANNOTATIONS,
        **({"k8s.v1.cni.cncf.io/networks": ",".join(attachments)} if attachments else {}),
    }
    spec = {
        "runtimeClassName": entry.plan.get("runtime_class"),
        "serviceAccountName": entry.name,
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [{"name": "hugepages", "emptyDir": {"medium": "HugePages"}}],
    }
    metadata = {"name": entry.name, "annotations": annotations}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def without_port_check(manifest: Object) -> Object:
    """A generated pod as it is without the check. Any other manifest is returned as it is."""
    if not _checks_ports(manifest):
        return manifest
    manifest = copy.deepcopy(manifest)
    container = manifest["spec"]["containers"][0]
    container["command"][2] = container["command"][2].replace(_PORT_CHECK, "")
    ours = [text for text in container.get("args", []) if str(text).startswith("--nb-ports=")][:1]
    for text in ours:
        container["args"].remove(text)
    container.pop("startupProbe", None)
    return manifest


def lacks_ports(pod: Object) -> bool:
    """Whether testpmd has exited over --nb-ports, and would do so at every restart."""
    if not _checks_ports(pod) or is_terminating(pod):
        return False
    down = (status for status in dig(pod, "status", "containerStatuses") or [] if not status.get("started"))
    return any("Invalid port " in (dig(status, "lastState", "terminated", "message") or "") for status in down)


def _checks_ports(manifest: Object) -> bool:
    command = manifest["spec"]["containers"][0].get("command") if is_core(manifest, "Pod") else None
    return isinstance(command, list) and len(command) > 2 and _PORT_CHECK in str(command[2])


def privileged_rights(name: str, namespace: str) -> list[Object]:
    rule = {
        "apiGroups": ["security.openshift.io"],
        "resources": ["securitycontextconstraints"],
        "resourceNames": ["privileged"],
        "verbs": ["use"],
    }
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": f"{name}-scc"},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
    }
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": dict(PRIVILEGED_LABELS)}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}},
        {"apiVersion": f"{_RBAC}/v1", "kind": "Role", "metadata": {"name": f"{name}-scc"}, "rules": [rule]},
        {"apiVersion": f"{_RBAC}/v1", "kind": "RoleBinding", "metadata": {"name": f"{name}-scc"}, **binding},
    ]
