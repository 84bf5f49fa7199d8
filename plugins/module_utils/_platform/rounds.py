"""How often an edit of a pool with a profile takes each node out of service.

TuneD works out the kernel arguments on a running node, from the CPUs that are online there, and the Node Tuning
Operator stores them once all of the pool's nodes agree. So when an edit changes which CPUs are online, the final
arguments exist only after every node has been through one round. Nothing that keeps the pool in service avoids that.
"""

from __future__ import annotations

from .._core.cpuset import format_cpus
from .._core.problems import Problems
from .._model.objects import Object
from .._model.profile.fields import cpus_of
from .._model.profile.fit import as_booted
from .._model.profile.kernel_args import parse_release
from .._model.profile.topology import Topology
from .target import Target

BY_CPU_COUNT = ("tuned.non_isolcpus=", "systemd.cpu_affinity=")


def renders_without_nodes(release: str | None) -> bool:
    """From 4.22 the kubelet's and the machine's config are held back until a node has computed its arguments."""
    version = parse_release(release)
    return version is not None and version < (4, 22)


def count_rounds(target: Target) -> int:
    tuning, online = target.tuning, online_now(target)
    if not (tuning and tuning.profile and tuning.topology and online):
        return 1
    return 1 if _online_with(tuning.profile, tuning.topology) == online else 2


def present_nodes_can_compute(target: Target) -> bool:
    """TuneD refuses a profile that isolates a CPU which is not online."""
    online = online_now(target)
    return not online or target.tuning is None or cpus_of(target.tuning.profile, "isolated") <= online


def check_cpus_come_back(target: Target, release: str | None, problems: Problems) -> None:
    """CPUs that the stored profile switches off stay off, on new nodes too, until some node accepts the new profile."""
    tuning, stored = target.tuning, target.stored.get("tuning")
    if not (tuning and tuning.topology and stored) or present_nodes_can_compute(target):
        return
    try:
        offlined = frozenset() if renders_without_nodes(release) else cpus_of(stored.manifest, "offlined")
        usable = as_booted(stored.manifest, tuning.topology).online - offlined
    except (ValueError, TypeError):
        return  # a profile that cannot be parsed never reached a node
    if stuck := cpus_of(tuning.profile, "isolated") - usable:
        reason = (
            f"isolates the CPUs {format_cpus(stuck)}, which the pool's present profile switches off. TuneD would "
            "refuse it on every node, and so the config that switches them on again would never be made"
        )
        remediation = "Deploy once with no profile and then with this one, or make a new pool"
        problems.error(f"{target.where}.profile", None, reason, remediation)


def _online_with(profile: Object, topology: Topology) -> frozenset[int]:
    return as_booted(profile, topology).online - cpus_of(profile, "offlined")


def online_now(target: Target) -> frozenset[int]:
    """Empty without a node. A Node tells only how many CPUs are online; its profile tells which, if it names all."""
    counts = (node.get("status", {}).get("capacity", {}).get("cpu", "") for node in target.nodes)
    count = min((int(each) for each in counts if each.isdecimal()), default=0)
    stored = target.stored["tuning"].manifest if "tuning" in target.stored else None
    try:
        named = cpus_of(stored, "reserved") | cpus_of(stored, "isolated") | cpus_of(stored, "shared")
    except (ValueError, TypeError):
        named = frozenset()
    return named if len(named) == count else frozenset(range(count))
