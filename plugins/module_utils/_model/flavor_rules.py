"""Finds the flavors that Nova stores but cannot boot, as far as the flavor alone tells."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from .._core.cpuset import parse_cpus
from .._core.problems import Problems
from .flavor_layout import TRUE_WORDS, Cell, Shape, Specs, guest_cells, guest_shape
from .flavor_spelling import FLAG_WORDS, FLAGS, check_spelling

_HOST_PAGES_KIB = (4, 2048, 1048576)
_NAMED_PAGES_KIB = {"small": 4, "any": 4, "large": 2048}  # the smallest page that each can mean
_DEDICATE = "Set hw:cpu_policy=dedicated"


def check_flavor(flavor: Mapping[str, Any], where: str, problems: Problems) -> None:
    """Checks `vcpus`, `ram` (MiB) and `extra_specs`, and looks at the `metadata` of an `aggregate` if there is one."""
    found = Problems()
    specs = Specs.of(flavor, where, found)
    check_spelling(specs, (flavor.get("aggregate") or {}).get("metadata") or {})
    if specs.has_sizes():
        _check_resources(specs)
        _check_policies(specs)
        _check_masks(specs)
        shape, cells = guest_shape(specs), guest_cells(specs)
        _check_pages(specs, cells or [])
        _check_mixed_cells(specs, cells or [])
        if shape:
            _check_shape(specs, shape, cells or [])
    # Several rules read the same key, and each reports it if it cannot be read.
    problems.errors += {str(problem): problem for problem in found.errors}.values()
    problems.warnings += found.warnings


def same_spec(key: str, one: str | None, other: str | None) -> bool:
    """Whether Nova reads two values of an extra spec alike. None is a spec that is not set."""
    return one is not None and other is not None and _meaning(key, one) == _meaning(key, other)


def _meaning(key: str, value: str) -> object:
    if key == "hw:mem_page_size" and value not in _NAMED_PAGES_KIB:
        return _page_kib(value) or value
    if key in FLAGS and value.strip().lower() in FLAG_WORDS:
        return value.strip().lower() in TRUE_WORDS
    if re.fullmatch(r"hw:(numa_cpus\.[0-9]+|cpu_(dedicated|realtime)_mask)", key):
        with suppress(ValueError):  # a list with exclusions is compared by its spelling
            return parse_cpus(value)
    return value


def _check_resources(specs: Specs) -> None:
    shared, pinned = specs.requested("VCPU"), specs.requested("PCPU")
    if not shared and not pinned:
        return
    key = specs.matching("resources", "PCPU" if pinned else "VCPU")[0]
    needed = specs.vcpus + (specs.values.get("hw:emulator_threads_policy") == "isolate")
    if "hw:cpu_policy" in specs.values:
        specs.error(key, "cannot be combined with hw:cpu_policy", "Keep one of the two")
    elif shared and pinned:
        specs.error(key, "cannot be combined with resources:VCPU", "Keep one of the two")
    elif pinned and pinned != needed:
        specs.error(key, f"must be {needed}: one for each vCPU, and one more if emulator threads are isolated")


def _check_policies(specs: Specs) -> None:
    thread_keys = [key for key in ("hw:cpu_thread_policy",) if key in specs.values]
    traits = specs.matching("trait", "HW_CPU_HYPERTHREADING")
    if thread_keys and traits:
        specs.error(traits[0], "cannot be combined with hw:cpu_thread_policy", "Keep one of the two")
    if specs.values.get("hw:cpu_policy", specs.policy) == "shared":
        needing = [*thread_keys, *traits]
        needing += ["hw:cpu_realtime"] * specs.flag("hw:cpu_realtime")
        needing += ["hw:emulator_threads_policy"] * (specs.values.get("hw:emulator_threads_policy") == "isolate")
        for key in needing:
            specs.error(key, "needs dedicated CPUs", _DEDICATE)
    elif specs.values.get("hw:cpu_thread_policy") == "isolate":
        specs.warn("hw:cpu_thread_policy", "finds no valid host where the hosts have SMT on")
    if specs.flag("hw:locked_memory") and not specs.values.get("hw:mem_page_size"):
        specs.error("hw:locked_memory", "needs hw:mem_page_size")


def _check_masks(specs: Specs) -> None:
    realtime, masked = specs.flag("hw:cpu_realtime"), "hw:cpu_dedicated_mask" in specs.values
    if realtime:
        key = "hw:cpu_realtime_mask"
        cpus = specs.cpus(key, from_all=True) if key in specs.values else range(specs.vcpus)
        if cpus is not None and not cpus:
            specs.error(key, "leaves no real-time vCPU")
        elif cpus and len(cpus) == specs.vcpus and "hw:emulator_threads_policy" not in specs.values:
            remediation = "Set hw:emulator_threads_policy, or leave a vCPU out with hw:cpu_realtime_mask=^0"
            specs.error("hw:cpu_realtime", "leaves the emulator's threads no vCPU to run on", remediation)
    dedicated = specs.cpus("hw:cpu_dedicated_mask", from_all=True)
    if dedicated is not None and len(dedicated) in (0, specs.vcpus):
        specs.error("hw:cpu_dedicated_mask", "must leave at least one dedicated and one shared vCPU")
    if masked and specs.policy != "mixed":
        specs.error("hw:cpu_dedicated_mask", "needs hw:cpu_policy=mixed")
    if specs.policy == "mixed" and masked == realtime:
        specs.error("hw:cpu_policy", "needs exactly one of hw:cpu_dedicated_mask and hw:cpu_realtime")


def _check_mixed_cells(specs: Specs, cells: list[Cell]) -> None:
    """Nova isolates threads only in a cell where it pins a vCPU, and the emulator's threads in the first cell."""
    key = "hw:cpu_realtime_mask" if specs.flag("hw:cpu_realtime") else "hw:cpu_dedicated_mask"
    dedicated = specs.cpus(key, from_all=True) if specs.policy == "mixed" else None
    emulator = specs.values.get("hw:emulator_threads_policy") == "isolate"
    for index, cell in enumerate(cells):
        if dedicated and not dedicated & cell.cpus and (specs.avoids_smt_hosts or (emulator and index == 0)):
            specs.error(key, f"leaves NUMA node {index} no dedicated vCPU, so with 'isolate' no host is valid")


def _check_pages(specs: Specs, cells: list[Cell]) -> None:
    key, remediation = "hw:mem_page_size", "Write 1GB, 2MB, large, small or any"
    if key not in specs.values:
        return
    size = _page_kib(specs.values[key])
    if size is None:
        specs.error(key, "is not a page size in Nova's spelling", remediation)
    elif size not in _HOST_PAGES_KIB:
        specs.error(
            key, f"means {size} KiB (a bare number is KiB, and 'b' is bits), which no x86 host has", remediation
        )
    else:
        for memory in sorted({cell.memory_mib for cell in cells if cell.memory_mib * 1024 % size}):
            reason = f"a NUMA node's {memory} MiB is not a multiple of the page size, so no host is valid"
            specs.error(key, reason, f"Give each node a multiple of {size // 1024} MiB")


def _page_kib(text: str) -> Fraction | int | None:
    match = re.fullmatch(r"([0-9]{1,12})(?:(?:([KMGT])i?)?(b|bit|B))?", text)
    if not match:
        return _NAMED_PAGES_KIB.get(text)
    number, prefix, unit = match.groups()
    if not unit:
        return int(number)
    return Fraction(int(number) * 1024 ** " KMGT".index(prefix or " "), 1024 if unit == "B" else 8192)


def _check_shape(specs: Specs, shape: Shape, cells: list[Cell]) -> None:
    layout = f"{shape.sockets} sockets x {shape.cores} cores x {shape.threads} threads"
    for part, size in shape._asdict().items():
        if specs.number(f"hw:cpu_{part}") not in (None, size):
            specs.warn(f"hw:cpu_{part}", f"is ignored: Nova lays {specs.vcpus} vCPUs out as {layout}")
    cores = [core for cell in cells for core in {cpu // shape.threads for cpu in cell.cpus}]
    if len(cores) > len(set(cores)):
        remediation = f"Give each node whole cores, which are runs of {shape.threads} vCPUs"
        specs.warn("hw:numa_nodes", "puts the threads of one core on different NUMA nodes", remediation)
