"""Asks the nodes themselves whether they run a pool's tuning, with the checks of node verification."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from .._core.cpuset import format_cpus
from .._core.plan import in_parallel
from .._core.problems import Failure, Finding, Problems
from .._core.waiting import blocker
from .._kube.client import Client
from .._model.objects import Object, annotations_of, name_of
from .._model.profile.build import Tuning, describe_tuning
from .._model.profile.cmdline import compare_cmdline, meaning, split_args
from .._node.checks import verify_node
from .._node.evidence import ONLINE, Evidence
from .._node.expected import EXPECTATIONS, Expected, check_expectations
from .._node.node_config import expected_config
from .._node.readings import read_node
from .._node.remote import read_files, tuned_pods
from .._node.selection import PARALLEL_NODES
from .target import Target

# Labels, VFs and the placement of single interrupts come after the pool is done; verification judges them.
_SET_AT_BOOT = ("kernel", "kubelet", "hugepages", "topology.cpus")
_SET_LIVE = ("irq.default_affinity",)
_HARDWARE = ("topology.cores", "topology.numa", "topology.memory")
_CRASH_LOADED = "/sys/kernel/kexec_crash_loaded"
DOUBT_SECONDS = 720  # longer than the Node Tuning Operator's resync, every 600 s, which may start a last rollout
_REREAD_SECONDS = 120  # what is set at boot changes with the boot id, so this only guards against a missed reboot


# How long a failure has to last before it ends a wait.
SHORT_GRACE = 8
LONG_GRACE = 180  # for those that upstream also reports while a registry or a new control plane is slow


@dataclass
class Pending:
    """`missing` must go. `doubts` are signs that upstream may not have caught up; they get a time limit."""

    missing: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    blockers: list[Finding] = field(default_factory=list)


class NodeProbe:
    """Reads a node once for each boot if it is tuned, and seldom while it waits to be replaced."""

    def __init__(self, guest: Client, now: Callable[[], float]) -> None:
        self._guest, self._now = guest, now
        self._heard: dict[tuple[str, str], tuple[float, Pending]] = {}
        self._pods: dict[str, Object] = {}
        self._asked: set[str] = set()
        self._armed: set[tuple[str, str]] = set()
        self._booted: dict[tuple[str, str], tuple[str, frozenset[int]]] = {}

    def read(self, target: Target, nodes: list[Object], previous: list[Object], gone: Sequence[str] = ()) -> Pending:
        """`previous` are the manifests that the nodes ran before the edit, and `gone` arguments of an earlier patch."""
        if target.tuning is None and not (previous or gone or target.node_config_args or target.computes_arguments):
            return Pending()
        unheard = [node for node in nodes if self._heard.get(boot_of(node), (float("-inf"),))[0] <= self._now()]
        if unheard:
            pods, judge = self._tuned_pods(unheard), _Judge(target, previous)
            config = target.node_config.plan(target.delivery.tuned_profile) if target.node_config else None
            paths = expected_config(config, "", Problems()).paths  # for the verification that may follow

            def hear(node: Object) -> None:
                evidence = read_node(self._guest, node, pods.get(name_of(node)), paths)
                pending, valid_for = judge.judge(evidence)
                self._heard[boot_of(node)] = self._now() + valid_for, pending
                self._booted[boot_of(node)] = evidence.files.get("/proc/cmdline", ""), evidence.cpus(ONLINE)

            in_parallel(hear, unheard, PARALLEL_NODES)
        heard = [self._heard[boot_of(node)][1] for node in nodes]
        missing = [line for pending in heard for line in pending.missing]
        return Pending(
            missing,
            [line for pending in heard for line in pending.doubts]
            + self._unbooted(target, nodes, gone)
            + ([] if missing else self._unarmed(target, nodes)),
            [error for pending in heard for error in pending.blockers],
        )

    def _tuned_pods(self, nodes: list[Object]) -> dict[str, Object]:
        """One list serves the first reading of all pools. A node that is asked again may have a new pod."""
        names = set(map(name_of, nodes))
        if names & self._asked or not names <= self._pods.keys():
            self._pods = tuned_pods(self._guest)
        self._asked |= names
        return self._pods

    def awaits_a_boot(self, nodes: list[Object]) -> bool:
        heard = [self._heard[boot_of(node)] for node in nodes if boot_of(node) in self._heard]
        return any(pending.missing and valid_until > self._now() for valid_until, pending in heard)

    def _unarmed(self, target: Target, nodes: list[Object]) -> list[str]:
        """kdump builds its initramfs after a boot. A node that was running before is left to verification."""
        if not (target.node_config and target.node_config.plan(None)["kdump"]):
            return []
        known = self._armed | set(map(boot_of, target.nodes))
        fresh = [node for node in nodes if boot_of(node) not in known]
        pods = tuned_pods(self._guest) if fresh else {}
        for node in fresh:
            with suppress(Failure):
                pod = pods.get(name_of(node))
                if pod and read_files(self._guest, pod, [_CRASH_LOADED]).get(_CRASH_LOADED, "").strip() == "0":
                    return [f"kdump on the node {name_of(node)} has not loaded its kernel"]
                self._armed.add(boot_of(node))
        return []

    def _unbooted(self, target: Target, nodes: list[Object], gone: Sequence[str]) -> list[str]:
        """Arguments that depend on the CPU's vendor are known only to TuneD, which says on the Node what it wants.

        Those that were computed before some CPUs were switched off still name them, and will be computed again.
        """
        lines = []
        for node in nodes:
            cmdline, online = self._booted[boot_of(node)]
            affinity = dict(map(meaning, split_args(cmdline))).get("systemd.cpu_affinity")
            if lacking := compare_cmdline([_computed_cmdline(node)], cmdline, online=online)[0]:
                lines.append(f"the node {name_of(node)} has yet to boot with {' '.join(lacking)}")
            elif left := [argument for argument in gone if argument in split_args(cmdline)]:
                lines.append(f"the node {name_of(node)} has yet to boot without {' '.join(left)}")
            elif target.tuning and online and isinstance(affinity, frozenset) and affinity - online:
                offline = format_cpus(affinity - online)
                lines.append(f"the node {name_of(node)} has yet to boot without {offline} in systemd.cpu_affinity")
        return lines


def _computed_cmdline(node: Object) -> str:
    """The arguments that TuneD wants, not those that the node booted with."""
    return annotations_of(node).get("tuned.openshift.io/bootcmdline", "")


def boot_of(node: Object) -> tuple[str, str]:
    return node["metadata"]["uid"], node.get("status", {}).get("nodeInfo", {}).get("bootID", "")


def _expected(tuning: Tuning | None, with_hardware: bool = False, more_args: Sequence[str] = ()) -> Expected:
    given: dict[str, Any] = dict.fromkeys(EXPECTATIONS)
    if tuning:
        topology = tuning.topology.as_dict() if tuning.topology and with_hardware else None
        args = [*tuning.kernel_args, *(more_args if tuning.profile else ())]
        given.update(profile=tuning.profile, kernel_args=args, kubelet=tuning.kubelet, topology=topology)
    # Errors are dropped: the wanted tuning has been checked, and an earlier one is only looked for.
    return check_expectations({**given, "pools": None}, Problems())[0]


def described(manifest: Object) -> Tuning | None:
    """None for a manifest so broken that it never reached a node."""
    try:
        tuning = describe_tuning(manifest)
        _expected(tuning)
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
    return tuning


class _Judge:
    def __init__(self, target: Target, previous: list[Object]) -> None:
        # The servers of an InPlace pool keep the flavor that they were made with.
        self._hardware_counts = target.tuning is not None and not target.in_place
        self._more_args = target.node_config_args
        self._wanted = _expected(target.tuning, self._hardware_counts, self._more_args)
        earlier = [tuning for manifest in previous if (tuning := described(manifest))]
        self._earlier = [_expected(tuning) for tuning in earlier]
        self._earlier_arguments = [argument for tuning in earlier for argument in tuning.kernel_args]

    def judge(self, evidence: Evidence) -> tuple[Pending, float]:
        """What the node lacks, and for how many seconds that answer holds."""
        checks = verify_node(self._wanted, evidence)["checks"]
        earlier = [verify_node(expected, evidence)["checks"] for expected in self._earlier]
        errors = [check for check in checks if check["status"] != "ok"]
        at_boot = [check for check in errors if check["check"].startswith(_SET_AT_BOOT)]
        pending = Pending([_sentence(evidence, check) for check in at_boot] or self._leftovers(evidence))
        if at_boot and all(_fell_short(check, earlier) for check in at_boot):
            pending.blockers = [blocker(f"{pending.missing[0]}. {at_boot[0]['mend']}", SHORT_GRACE, "pages")]
        for check in errors if self._hardware_counts else ():
            if check["check"] in _HARDWARE and check["status"] == "failed":
                pending.missing.append(_sentence(evidence, check))
                pending.blockers.append(blocker(f"{pending.missing[-1]}. {check['mend']}", SHORT_GRACE, "hardware"))
        if pending.missing:
            unreadable = evidence.no_files or any(check["status"] == "unknown" for check in at_boot)
            return pending, 0 if unreadable else _REREAD_SECONDS
        pending.missing = [_sentence(evidence, check) for check in errors if check["check"] in _SET_LIVE]
        pending.doubts = [
            f"the node {evidence.name} still has the earlier {part}" for part in _lingering(checks, earlier)
        ]
        return pending, 0 if pending.missing else _REREAD_SECONDS if pending.doubts else float("inf")

    def _leftovers(self, evidence: Evidence) -> list[str]:
        """Also what the node config's arguments lack, which no check looks at on a pool without a profile."""
        if not (self._earlier_arguments or self._more_args):
            return []
        if evidence.no_files:
            return [f"node {evidence.name}: {evidence.no_files.reason}"]
        cmdline = evidence.files.get("/proc/cmdline", "")
        if lacking := compare_cmdline(self._more_args, cmdline)[0]:
            return [f"node {evidence.name}: was booted without {' '.join(lacking)}"]
        stale = compare_cmdline([*self._wanted.kernel_args, *self._more_args], cmdline, self._earlier_arguments)[1]
        return [f"node {evidence.name}: was booted with {' '.join(stale)}"] if stale and self._earlier_arguments else []


def _sentence(evidence: Evidence, check: dict[str, Any]) -> str:
    plain = check["status"] == "unknown" or check["check"] == "kernel_args"
    said = check["found"] if plain else f"wanted {check['expected']}, found {check['found']}"
    return f"node {evidence.name}: {check['check']}: {said}"


def _fell_short(check: dict[str, Any], earlier: list[list[dict[str, Any]]]) -> bool:
    """Some pages but too few, and not the number that was asked for before: the kernel tried, and will not again."""
    counts = [check["found"], check["expected"]]
    as_before = any(old["check"] == check["check"] and old["status"] == "ok" for checks in earlier for old in checks)
    counted = check["check"].startswith("hugepages") and all(map(str.isdecimal, counts))
    return counted and 0 < int(counts[0]) < int(counts[1]) and not as_before


def _lingering(checks: list[dict[str, Any]], earlier: list[list[dict[str, Any]]]) -> list[str]:
    """The parts in which all that only an earlier tuning asked for still holds. That may be by default."""
    still_asked = {check["check"] for check in checks}
    parts = set()
    for old in earlier:
        dropped = [
            check for check in old if check["check"] not in still_asked and not check["check"].endswith("capacity")
        ]
        for part in ("kernel", "kubelet", "hugepages"):
            states = [check["status"] for check in dropped if check["check"].startswith(part)]
            if states and set(states) == {"ok"}:
                parts.add(f"{part} settings")
    return sorted(parts)
