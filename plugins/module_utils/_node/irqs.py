"""Whether device interrupts stay off the CPUs that they are meant to stay off."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from .._core.cpuset import format_cpus, parse_mask
from .._core.words import some
from .._model.objects import annotations_of, is_terminating
from .check import Check, outcome
from .evidence import CPU_DIR, ONLINE, Evidence
from .expected import Expected
from .kubelet import STATE_FILE
from .pods import container_statuses

# /proc does not say which interrupts nobody can move, so they are told by their handlers' names: per-CPU ones, and
# the kernel-managed ones of multi-queue storage, which with isolcpus=managed_irq fire only for their own CPU's I/O.
IMMOVABLE = (
    *("timer", "cascade", "hpet[0-9]*", "arch_timer", "arm-pmu", "kvm guest *", "vgic", "IPI*"),
    *("virtio*-req.*", "virtio*-request*", "nvme*q[1-9]*", "vmd*", "megasas*", "mpt[23]sas*", "mpi3mr*"),
    *("smartpqi", "aacraid*", "lpfc*", "qla2xxx*", "hisi_sas*"),
)

_ANNOTATION, _HOUSEKEEPING = "irq-load-balancing.crio.io", "housekeeping"
_DEFAULT = "/proc/irq/default_smp_affinity"
_LINE = re.compile(r"(?m)^ *([0-9]+):[ 0-9]+(.*)")
_TRIGGER = re.compile(r"(^| )([0-9]+-[a-z]+|Edge|Level)$")
_FOR_PODS = "no interrupt on the CPUs of pods that ask for none"
_SHOWN = 8
_MOVE = "Check that tuned and irqbalance run on the node. List in ignore_irqs any that its driver fixes in place"


def check_irqs(expected: Expected, evidence: Evidence, ignored: Sequence[str]) -> Iterator[Check]:
    if not (expected.reserved or expected.irq_cpus or expected.irq_free):
        return
    default, online = evidence.cpus(_DEFAULT, parse_mask), evidence.cpus(ONLINE)
    if not default or not online:
        unread = ONLINE if default else _DEFAULT
        yield evidence.lacking(unread).check("irq.default_affinity", "the interrupts' default CPUs")
        return
    shielded = expected.irq_free | (online - expected.irq_cpus if expected.irq_cpus else frozenset())
    asking = _asking_containers(evidence)
    if evidence.no_pods or (asking and evidence.state is None):
        unreadable = evidence.no_pods or evidence.lacking(STATE_FILE)
        yield unreadable.check("irq.pods", _FOR_PODS)
    entries = evidence.state.entries if evidence.state else {}
    if entries and not evidence.given_pods:
        found = "pinned containers, but no pods were given to tell which of them ask"
        yield Check("irq.pods", "warning", _FOR_PODS, found, "Give the option pods, as cnf.tuning.node_info returns it")
    shielded = shielded.union(
        *(_cleared(evidence, entries[key], asking[key]) for key in asking.keys() & entries.keys())
    )
    found = format_cpus(default & online)
    if not shielded:
        # Without globallyDisableIrqLoadBalancing, interrupts may use any CPU that no pod has asked to keep clear.
        remediation = f"Look for what else writes {_DEFAULT}"
        holds = bool(default & (expected.reserved or expected.irq_cpus))
        wanted = f"some of {format_cpus(expected.reserved or expected.irq_cpus)}"
        yield outcome("irq.default_affinity", holds, wanted, found, remediation)
        return
    wanted = f"none of {format_cpus(shielded)}"
    remediation = "Check that tuned has applied the profile, and that CRI-O acts on irq-load-balancing.crio.io"
    yield outcome("irq.default_affinity", not default & shielded, wanted, found, remediation)
    yield _placement(evidence, shielded, [*IMMOVABLE, *ignored])


def _asking_containers(evidence: Evidence) -> dict[tuple[str, str], str]:
    """CRI-O clears a container's CPUs while it runs, if its pod asks for that and has a RuntimeClass."""
    containers = {}
    for uid, pod in evidence.pods.items():
        annotations = annotations_of(pod)
        for name, status in container_statuses(pod).items():
            # From 1.36 a container can have its own value. An older CRI-O ignores that, so it only ever excuses one.
            values = annotations.get(_ANNOTATION), annotations.get(f"{_ANNOTATION}/{name}", "disable")
            asked = all(value in ("disable", "true", _HOUSEKEEPING) for value in values)
            running = "running" in status.get("state", {}) and not is_terminating(pod)
            if asked and running and pod["spec"].get("runtimeClassName"):
                containers[uid, name] = _HOUSEKEEPING if _HOUSEKEEPING in values else "disable"
    return containers


def _cleared(evidence: Evidence, cpus: frozenset[int], asked: str) -> frozenset[int]:
    """With `housekeeping`, the container's first core keeps its interrupts."""
    if asked != _HOUSEKEEPING or not cpus:
        return cpus
    return cpus - {min(cpus)} - evidence.cpus(f"{CPU_DIR}/cpu{min(cpus)}/topology/thread_siblings_list")


def _placement(evidence: Evidence, shielded: frozenset[int], ignored: Sequence[str]) -> Check:
    wanted = f"no movable interrupt on {format_cpus(shielded)}"
    handlers = _handlers(evidence.files.get("/proc/interrupts", ""))
    if not handlers:
        return evidence.lacking("/proc/interrupts").check("irq.affinity", wanted)
    strays, unread = [], []
    for irq, names in handlers.items():
        if irq in ignored or any(fnmatchcase(name, pattern) for name in names for pattern in ignored):
            continue
        allowed = evidence.cpus(f"/proc/irq/{irq}/smp_affinity_list")
        # A move takes effect at the next interrupt, so a quiet one's effective CPU can lag its mask.
        effective = evidence.cpus(f"/proc/irq/{irq}/effective_affinity_list") or allowed
        if not allowed:
            unread.append(irq)
        elif landing := allowed & effective & shielded:
            strays.append(f"IRQ {irq} ({', '.join(names)}) on {format_cpus(landing)}")
    if unread and not strays:
        return evidence.lacking(f"the mask of IRQ {some(unread, _SHOWN)}").check("irq.affinity", wanted)
    return outcome("irq.affinity", not strays, wanted, some(strays, _SHOWN, "; ") or "none", _MOVE)


def _handlers(interrupts: str) -> dict[str, list[str]]:
    """The handlers' names for each interrupt in use. They follow the chip and the trigger, after two spaces."""
    last_columns = {irq: re.split(r"\s{2,}", rest.strip())[-1] for irq, rest in _LINE.findall(interrupts)}
    # One that once fired stays listed after its driver has let go of it, without a name.
    return {irq: names.split(", ") for irq, names in last_columns.items() if not _TRIGGER.search(names)}
