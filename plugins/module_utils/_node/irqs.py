"""Whether device interrupts stay off the CPUs that they are meant to stay off."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from .._common.cpuset import format_cpus, parse_cpus, parse_mask
from .._common.words import some
from .check import Check, outcome
from .evidence import CPU_DIR, Evidence
from .expected import Expected
from .kubelet import STATE_FILE

# /proc does not say which interrupts nobody can move, so they are told by their handlers' names: per-CPU ones, and
# the kernel-managed ones of multi-queue storage, which with isolcpus=managed_irq fire only for their own CPU's I/O.
IMMOVABLE = (
    *("timer", "cascade", "hpet[0-9]*", "arch_timer", "arm-pmu", "kvm guest *", "vgic", "IPI*"),
    *("virtio*-req.*", "virtio*-request*", "nvme*q[1-9]*", "vmd*", "megasas*", "mpt[23]sas*", "mpi3mr*"),
    *("smartpqi", "aacraid*", "lpfc*", "qla2xxx*", "hisi_sas*"),
)

_DEFAULT = "/proc/irq/default_smp_affinity"
_LINE = re.compile(r"(?m)^ *([0-9]+):[ 0-9]+(.*)")
_TRIGGER = re.compile(r"(^| )([0-9]+-[a-z]+|Edge|Level)$")
_SHOWN = 8
_MOVE = "Check that tuned and irqbalance run on the node. List in ignore_irqs any that its driver fixes in place"


def check_irqs(expected: Expected, evidence: Evidence, ignored: Sequence[str]) -> Iterator[Check]:
    if not (expected.reserved or expected.irq_cpus or expected.irq_free):
        return
    try:
        default = parse_mask(evidence.files[_DEFAULT])
        online = parse_cpus(evidence.files[f"{CPU_DIR}/online"])
    except (KeyError, ValueError):
        yield evidence.lacking(_DEFAULT).check("irq.default_affinity", "the interrupts' default CPUs")
        return
    shielded = expected.irq_free | (online - expected.irq_cpus if expected.irq_cpus else frozenset())
    asking = _asking_containers(evidence)
    if evidence.no_pods or (asking and evidence.state is None):
        blind = evidence.no_pods or evidence.lacking(STATE_FILE)
        yield blind.check("irq.pods", "no interrupt on the CPUs of pods that ask for none")
    entries = evidence.state.entries if evidence.state else {}
    shielded = shielded.union(*(entries.get(key, ()) for key in asking))
    found = format_cpus(default & online)
    if not shielded:
        # Without globallyDisableIrqLoadBalancing, interrupts may use any CPU that no pod has asked to keep clear.
        mend = f"Look for what else writes {_DEFAULT}"
        holds = bool(default & (expected.reserved or expected.irq_cpus))
        wanted = f"some of {format_cpus(expected.reserved or expected.irq_cpus)}"
        yield outcome("irq.default_affinity", holds, wanted, found, mend)
        return
    wanted = f"none of {format_cpus(shielded)}"
    mend = "Check that tuned has applied the profile, and that CRI-O acts on irq-load-balancing.crio.io"
    yield outcome("irq.default_affinity", not default & shielded, wanted, found, mend)
    yield _placement(evidence, shielded, [*IMMOVABLE, *ignored])


def _asking_containers(evidence: Evidence) -> list[tuple[str, str]]:
    """CRI-O clears a container's CPUs while it runs, if its pod asks for that and has a RuntimeClass."""
    containers = []
    for uid, pod in evidence.pods.items():
        asked = (pod["metadata"].get("annotations") or {}).get("irq-load-balancing.crio.io") in ("disable", "true")
        if asked and pod["spec"].get("runtimeClassName") and "deletionTimestamp" not in pod["metadata"]:
            for status in pod.get("status", {}).get("containerStatuses") or []:
                if "running" in status.get("state", {}):
                    containers.append((uid, status["name"]))
    return containers


def _placement(evidence: Evidence, shielded: frozenset[int], ignored: Sequence[str]) -> Check:
    wanted = f"no movable interrupt on {format_cpus(shielded)}"
    handlers = _handlers(evidence.files.get("/proc/interrupts", ""))
    strays, seen = [], 0
    for irq, names in handlers.items():
        allowed = _cpus(evidence.files.get(f"/proc/irq/{irq}/smp_affinity_list"))
        seen += bool(allowed)
        if irq in ignored or any(fnmatchcase(name, pattern) for name in names for pattern in ignored):
            continue
        # A move takes effect at the next interrupt, so a quiet one's effective CPU can lag its mask.
        landing = (
            allowed & shielded & (_cpus(evidence.files.get(f"/proc/irq/{irq}/effective_affinity_list")) or allowed)
        )
        if landing:
            strays.append(f"IRQ {irq} ({', '.join(names)}) on {format_cpus(landing)}")
    if not seen:
        return evidence.lacking("/proc/irq" if handlers else "/proc/interrupts").check("irq.affinity", wanted)
    return outcome("irq.affinity", not strays, wanted, some(strays, _SHOWN, "; ") or "none", _MOVE)


def _handlers(interrupts: str) -> dict[str, list[str]]:
    """The handlers' names for each interrupt in use. They follow the chip and the trigger, after two spaces."""
    last_columns = {irq: re.split(r"\s{2,}", rest.strip())[-1] for irq, rest in _LINE.findall(interrupts)}
    # One that once fired stays listed after its driver has let go of it, without a name.
    return {irq: names.split(", ") for irq, names in last_columns.items() if not _TRIGGER.search(names)}


def _cpus(text: str | None) -> frozenset[int]:
    try:
        return parse_cpus(text or "")
    except ValueError:
        return frozenset()
