"""Gathers what the checks read of one node, from its files or through the API."""

from __future__ import annotations

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._core.cpuset import format_cpus, parse_cpus
from .._core.problems import Failure
from .._kube.client import Client
from .._model.objects import Object, name_of
from .._model.resources import TUNING_NAMESPACE
from .check import Unreadable
from .files import NodeFiles
from .kubelet import ROOT_DIR, STATE_FILE, CpuManagerState, LocalKubelet, parse_state
from .pods import pod_uid
from .remote import HOST_ROOT, REACH_KUBELET, read_configz, read_files
from .selection import pods_on

CPU_DIR = "/sys/devices/system/cpu"
ONLINE = f"{CPU_DIR}/online"
NUMA_DIR = "/sys/devices/system/node"
RELEASE = "/proc/sys/kernel/osrelease"
GLOBS = (
    "/proc/cmdline",
    "/proc/meminfo",
    "/proc/interrupts",
    RELEASE,
    "/proc/irq/default_smp_affinity",
    "/proc/irq/*/smp_affinity_list",
    "/proc/irq/*/effective_affinity_list",
    ONLINE,
    f"{CPU_DIR}/present",
    f"{CPU_DIR}/cpu*/topology/thread_siblings_list",
    f"{CPU_DIR}/cpu*/topology/physical_package_id",
    f"{NUMA_DIR}/node*/cpulist",
    f"{NUMA_DIR}/node*/meminfo",
    f"{NUMA_DIR}/node*/hugepages/*/nr_hugepages",
    f"{NUMA_DIR}/node*/hugepages/*/free_hugepages",
)

_STATE = f"{ROOT_DIR}/{STATE_FILE}"
_AS_ROOT = "Run as root on the node, or name its whole tree in root"
_IN_TUNED_POD = "Check that the node's tuned pod can read it, or verify over SSH"


@dataclass
class Evidence:
    name: str
    config: Mapping[str, Any] | Unreadable
    node: Object | None = None
    files: dict[str, str] = field(default_factory=dict)
    no_files: Unreadable | None = None
    state: CpuManagerState | None = None
    pods: dict[str, Object] = field(default_factory=dict)  # by the kubelet's UID
    no_pods: Unreadable | None = None
    given_pods: bool = True  # False where the caller chose to give none
    how_to_read: str = _AS_ROOT  # the remediation for a single file that is missing
    absent: frozenset[str] = frozenset()  # of the further paths that were asked for, those that are missing or empty

    def lacking(self, what: str) -> Unreadable:
        return self.no_files or Unreadable(f"{what} could not be read", self.how_to_read)

    def cpus(self, path: str, parse: Callable[[str], frozenset[int]] = parse_cpus) -> frozenset[int]:
        """Empty if the file is missing or malformed."""
        try:
            return parse(self.files.get(path, ""))
        except ValueError:
            return frozenset()

    def assignments(self) -> list[dict[str, Any]]:
        """Who holds which CPUs. A pod that is not known is named by its UID."""
        held = []
        for (uid, container), cpus in self.state.entries.items() if self.state else ():
            metadata = self.pods.get(uid, {}).get("metadata", {})
            names = {"namespace": metadata.get("namespace"), "pod": metadata.get("name", uid), "container": container}
            held.append((sorted(cpus), {**names, "cpus": format_cpus(cpus)}))
        return [entry for _cpus, entry in sorted(held, key=lambda pair: pair[0])]


def from_files(
    files: NodeFiles,
    config: Mapping[str, Any] | None,
    node: Object | None,
    pods: list[Object] | None,
    paths: Sequence[str] = (),
) -> Evidence:
    kubelet = LocalKubelet(files)
    state = kubelet.state()
    found: Mapping[str, Any] | Unreadable
    try:
        found = kubelet.config() if config is None else config
        if state and state.policy != "static":
            # The file may have been edited since the kubelet started, but the state is the running kubelet's.
            found = {**found, "cpuManagerPolicy": state.policy}
    except Failure as failure:
        found = Unreadable(str(failure), f"{_AS_ROOT}, or give kubelet_config")
    known = {**_logged_pods(files), **{pod_uid(pod): pod for pod in pods or ()}}
    name = name_of(node) if node else _host_name(files)
    texts = files.read([*GLOBS, *paths])
    absent = frozenset(path for path in paths if path not in texts and files.lacks(path))
    return Evidence(name, found, node, texts, None, state, known, given_pods=pods is not None, absent=absent)


def from_api(
    client: Client, node: Object, tuned_pod: Object | Unreadable | None, paths: Sequence[str] = ()
) -> Evidence:
    """`paths` are further globs to read in the same exec, as the node itself would spell them."""
    name = name_of(node)
    config: Mapping[str, Any] | Unreadable
    try:
        config = read_configz(client, name)
    except Failure as failure:
        config = Unreadable(str(failure), REACH_KUBELET)
    evidence = Evidence(name, config, node, how_to_read=_IN_TUNED_POD)
    if not isinstance(tuned_pod, dict):
        remediation = f"Look at the DaemonSet tuned in {TUNING_NAMESPACE}, or verify over SSH"
        evidence.no_files = tuned_pod or Unreadable("the node has no tuned pod to read its files in", remediation)
        return evidence
    try:
        globs = dict.fromkeys([*GLOBS, _STATE, *paths])
        texts = read_files(client, tuned_pod, [HOST_ROOT + one if _on_disk(one) else one for one in globs])
        evidence.files = {path.removeprefix(HOST_ROOT): text for path, text in texts.items()}
        # grep says nothing of a missing file, so one that every node has shows that the pod sees that file system.
        visible = [path for path in paths if (_STATE if _on_disk(path) else RELEASE) in evidence.files]
        evidence.absent = frozenset(visible) - evidence.files.keys()
    except Failure as failure:
        remediation = f"Check that the tuned pod runs, and that the user may exec in {TUNING_NAMESPACE}"
        evidence.no_files = Unreadable(str(failure), remediation)
    evidence.state = parse_state(evidence.files.get(_STATE))
    try:
        if evidence.files and (evidence.state is None or evidence.state.entries):
            evidence.pods = {pod_uid(pod): pod for pod in pods_on(client, name)}
    except Failure as failure:
        evidence.no_pods = Unreadable(str(failure), "Let the user list pods in all namespaces")
    return evidence


def _on_disk(path: str) -> bool:
    return not path.startswith(("/proc/", "/sys/"))


def _host_name(files: NodeFiles) -> str:
    saved = files.optional("/proc/sys/kernel/hostname") or files.optional("/etc/hostname") or ""
    return saved.strip() or files.root.rpartition("/")[2] or socket.gethostname()


def _logged_pods(files: NodeFiles) -> dict[str, Object]:
    """The kubelet names each pod's log folder <namespace>_<name>_<uid>."""
    names = [folder.split("_") for folder in files.folders("/var/log/pods") if folder.count("_") == 2]
    return {uid: {"metadata": {"namespace": namespace, "name": name}} for namespace, name, uid in names}
