"""Compares a node's kernel command line with what a profile gives. Needs only the standard library."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from functools import lru_cache

from ..._core.cpuset import parse_cpus, parse_mask
from .pages import size_kib

PAGE_KEYS = ("default_hugepagesz", "hugepagesz", "hugepages")
_CPU_LISTS = ("isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity", "systemd.cpu_affinity")
# TuneD makes these from the CPUs that are online when it runs, less the isolated ones (cpulist_invert). So they hold
# offlined CPUs and nosmt's second threads at first, and lose them once TuneD runs with those switched off.
_COMPLEMENTS = ("tuned.non_isolcpus", "systemd.cpu_affinity")
_PROFILE_KEYS = (*PAGE_KEYS, "isolcpus", "rcu_nocbs", "nosoftlockup", "rcutree.kthread_prio", "nosmt")
# What a tuned node may have whatever its profile says: from TuneD's parent profiles, or by its CPU's vendor and model.
_INHERITED = (
    *("skew_tick=1", "tsc=reliable", "rcupdate.rcu_normal_after_boot=1", "nohz=on", "intel_iommu=on", "iommu=pt"),
    *("intel_pstate=active", "intel_pstate=disable", "amd_pstate=guided"),
)
_REALTIME = ("nmi_watchdog=0", "mce=off")
_HIGH_POWER = ("idle=poll", "processor.max_cstate=1", "intel_idle.max_cstate=0")


def split_args(cmdline: str) -> list[str]:
    return re.findall(r'(?:[^\s"]|"[^"]*"?)+', cmdline)


def key_of(arg: str) -> str:
    """To the kernel, a dash and an underscore in a name are the same."""
    return arg.partition("=")[0].strip('"').replace("-", "_")


def disables_smt(args: Iterable[str]) -> bool:
    return any(key_of(arg) == "nosmt" for arg in args)


def meaning(arg: str) -> tuple[str, Hashable]:
    """Equal for two spellings of one argument."""
    key, value = key_of(arg), arg.partition("=")[2].replace('"', "")
    try:
        if key == "tuned.non_isolcpus":
            return key, parse_mask(value)
        if key in _CPU_LISTS:
            items = value.split(",")
            flags = frozenset(item for item in items if item[:1].isalpha())
            return key, flags | parse_cpus(",".join(item for item in items if item not in flags))
    except ValueError:
        pass
    return key, (size_kib(value) or value) if key in PAGE_KEYS else value


def pages_at_boot(args: Iterable[str]) -> dict[tuple[int, int | None], int]:
    """The huge pages that the kernel sets aside, by size in KiB and NUMA node. None is the whole machine.

    A count belongs to the size before it, or else to the default size. The kernel keeps the first default size, and
    the first count of each size, unless that is a zero for the default size (mm/hugetlb.c).
    """
    values = [(key_of(arg), arg.partition("=")[2].strip('"')) for arg in args]
    default = size = size_kib(next((value for key, value in values if key == "default_hugepagesz"), "2M"))
    by_size: dict[int, dict[int | None, int]] = {}
    for key, value in values:
        if key != "hugepages":
            size = size_kib(value) if key in PAGE_KEYS else size
        elif size and (size not in by_size or (size == default and not any(by_size[size].values()))):
            counts = re.findall("(?:([0-9]{1,4}):)?([0-9]{1,9})", value)
            by_size[size] = {int(node) if node else None: int(count) for node, count in counts}
    return {(size, node): count for size, counts in by_size.items() for node, count in counts.items()}


def compare_cmdline(
    expected_args: Iterable[str], cmdline: str, extra_known: Iterable[str] = (), online: frozenset[int] = frozenset()
) -> tuple[list[str], list[str]]:
    """The expected arguments that are missing, and the arguments that another profile has left behind.

    A page count comes with its size, as 'hugepagesz=1G hugepages=4'. `extra_known` has more arguments, or bare names,
    that only a profile would have put there, such as the previous profile's. `online` has the CPUs that
    the node runs, which no complement may leave out.
    """
    missing, stale = _compare(" ".join(expected_args), cmdline, " ".join(extra_known), online)
    return list(missing), list(stale)


@lru_cache(256)  # the nodes of a pool boot alike
def _compare(expected_args: str, cmdline: str, extra_known: str, online: frozenset[int]) -> tuple[list[str], list[str]]:
    expected, found = _entries(expected_args), _entries(cmdline)
    missing = [
        text for wanted, text in expected.items() if not any(_satisfies(entry, wanted, online) for entry in found)
    ]
    known = split_args(extra_known)
    stale = [
        text
        for entry, text in found.items()
        if not any(_satisfies(entry, wanted, online) for wanted in expected)
        and _is_stale(text, list(expected.values()), known)
    ]
    return missing, stale


def _entries(cmdline: str) -> dict[tuple[str, Hashable], str]:
    """The text of each argument, by its meaning. A page count belongs to the size before it, or else to the default."""
    args = split_args(cmdline)
    size = next((arg for arg in reversed(args) if key_of(arg) == "default_hugepagesz"), "=2M").partition("=")[2]
    entries: dict[tuple[str, Hashable], str] = {}
    for arg in args:
        key, value = meaning(arg)
        if key == "hugepagesz":
            size = arg.partition("=")[2]
        elif key == "hugepages":
            entries.setdefault((key, (size_kib(size), value)), f"hugepagesz={size} {arg}")
        else:
            entries.setdefault((key, value), arg)
    return entries


def _satisfies(found: tuple[str, Hashable], wanted: tuple[str, Hashable], online: frozenset[int]) -> bool:
    (key, cpus), (wanted_key, wanted_cpus) = found, wanted
    if key == wanted_key and key in _COMPLEMENTS and isinstance(cpus, frozenset) and isinstance(wanted_cpus, frozenset):
        return bool(cpus) and wanted_cpus & online <= cpus <= wanted_cpus
    return found == wanted


def _is_stale(arg: str, expected: list[str], known: list[str]) -> bool:
    """Whether an argument that is not among the expected ones is sure not to come from this profile."""
    key, keys = key_of(arg), set(map(key_of, expected))
    named = any(meaning(other) == meaning(arg) or other == key for other in known)
    if key in _PROFILE_KEYS:
        return True
    if "isolcpus" not in keys:
        return named or key in ("nohz_full", *_COMPLEMENTS) or arg == "idle=poll"
    if key in _COMPLEMENTS:
        return key in keys
    if key == "nohz_full":
        # From 4.23 every profile gives it, for the same CPUs as rcu_nocbs.
        return ("rcu_nocbs", meaning(arg)[1]) not in map(meaning, expected)
    realtime = "nosoftlockup" in expected
    if arg in _REALTIME:
        return named and not realtime
    if arg in _HIGH_POWER:
        has_x86_args = "iommu=pt" in expected and (not realtime or all(each in expected for each in _REALTIME))
        if arg == "idle=poll":
            return has_x86_args or not realtime
        return has_x86_args and "processor.max_cstate=1" not in expected
    if key.endswith("_pstate"):
        named = named and ("intel_iommu=on" in expected or "amd_pstate" in keys)
    return named and arg not in _INHERITED
