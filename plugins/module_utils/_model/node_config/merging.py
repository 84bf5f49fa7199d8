"""Makes one Tuned patch of a pool's sysctls and of its own Tuneds."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.problems import Problems
from ..._core.words import some
from ..objects import Object, annotations_of
from ..profile.fields import listed, written
from .manifests import ROLE, Source
from .patch import PROFILE_PREFIX, STOCK_PROFILES, Patch, Settings, read_patch, texts_of
from .spec import NodeConfigSpec

# What openshift/machine-config-operator puts in /etc/sysctl.d (templates/common/_base/files).
_IN_SYSCTL_D = {
    *("vm.max_map_count", "vm.unprivileged_userfaultfd", "net.ipv4.conf.all.arp_announce"),
    *("fs.inotify.max_user_watches", "fs.inotify.max_user_instances"),
    *(f"net.ipv{version}.neigh.default.gc_thresh{level}" for version in (4, 6) for level in (1, 2, 3)),
}
# How the keys under [bootloader] in the TuneD profiles that a PerformanceProfile is rendered to begin.
_PROFILE_CMDLINES = (
    *("cmdline_cpu_", "cmdline_iommu", "cmdline_isolation", "cmdline_realtime", "cmdline_power_performance"),
    *("cmdline_idle_poll", "cmdline_hugepages", "cmdline_pstate", "cmdline_additionalArg", "cmdline_irqaffinity"),
)


def merge_patches(
    spec: NodeConfigSpec, tuneds: list[Source], base: str, pool: str, in_files: Mapping[str, str], problems: Problems
) -> Patch | None:
    """`base` is what the nodes would run without the patch, and `in_files` has the pool's own /etc/sysctl.d."""
    texts: dict[str, str] = {}
    for source in tuneds:
        for name, text in texts_of(source.item).items():
            if texts.setdefault(name, text) != text:
                problems.error(source.where, name, "is the name of another TuneD profile too", "Rename one of them")
    parts = [(one.where, patch) for one in tuneds if (patch := _recommended(one, texts, base, pool, problems))]
    if tuneds and not any(listed(one.item, "spec.recommend") for one in tuneds):
        problems.error(tuneds[0].where, None, "recommends no profile, so it would do nothing", "Add spec.recommend")
    includes = list(dict.fromkeys(name for _where, patch in parts for name in patch.includes))
    if not parts or (base.startswith(PROFILE_PREFIX) and base not in includes):
        # Without this include the nodes would lose the profile's tuning and its kernel arguments.
        includes = [base, *(name for name in includes if name not in STOCK_PROFILES)]
    if spec.sysctls:
        parts.append((f"{spec.where}.sysctls", Patch([], {("sysctl", key): one for key, one in spec.sysctls.items()})))
    settings: Settings = {}
    operand: Object = {}
    for where, patch in parts:
        operand.update(patch.operand)
        for key, value in patch.settings.items():
            if settings.setdefault(key, value) != value:
                reason = f"sets {key[1]} to {value}, and a Tuned of this pool sets it to {settings[key]}"
                problems.error(where, None, reason, "Keep one of the two")
    merged = Patch(includes, settings, operand)
    for name, value in merged.sysctls.items():
        if in_files.get(name, value) != value:
            reason = f"is {value} in the Tuned patch, and {in_files[name]} in a MachineConfig's file in /etc/sysctl.d"
            problems.error(spec.where, name, reason, "Keep one of the two")
    operand.update(operand_for(merged.section("sysctl")))
    return merged if parts else None


def operand_for(sysctls: Mapping[str, str]) -> Object:
    """By default TuneD applies /etc/sysctl.d again after the patch, and then reports the node as degraded."""
    return {"tunedConfig": {"reapply_sysctl": False}} if sysctls.keys() & _IN_SYSCTL_D else {}


def _recommended(source: Source, texts: Mapping[str, str], base: str, pool: str, problems: Problems) -> Patch | None:
    where, entries = f"{source.where}.spec.recommend", listed(source.item, "spec.recommend")
    if "tuned.openshift.io/deferred" in annotations_of(source.item):
        reason = "is deferred until a reboot, but a patch is applied at once, and HyperShift ignores that annotation"
        problems.error(source.where, None, reason, "Take the annotation off")
    entries = [one for one in entries if (written(one, "machineConfigLabels") or {}) == {ROLE: pool}] or entries
    names = sorted({entry["profile"] for entry in entries})
    if any(entry.get("match") for entry in entries):
        reason = "has match, with which the Node Tuning Operator stops keeping the nodes' kernel arguments"
        problems.error(where, None, reason, "Take match out: the patch goes to all nodes of this pool, and to no other")
    elif len(names) > 1:
        reason = f"has the profiles {some(names)}, and a node runs only one"
        problems.error(where, None, reason, f"Keep one entry, or give one the machineConfigLabels {ROLE}: {pool}")
    elif names and names[0] not in texts:
        remediation = "Fill in the placeholder" if "$" in names[0] else f"Name one of {some(sorted(texts))}"
        problems.error(where, names[0], "is not a profile that the pool's manifests define", remediation)
    elif names:
        try:
            patch = read_patch(texts, entries[0])
        except ValueError as error:
            problems.error(source.where, None, str(error))
        else:
            _check_beside_profile(patch, base, source.where, problems)
            return patch
    return None


def _check_beside_profile(patch: Patch, base: str, where: str, problems: Problems) -> None:
    for name in patch.includes:
        if name.startswith(PROFILE_PREFIX) and name != base:
            reason = "is included, but is not of this pool's PerformanceProfile, and TuneD fails on a missing include"
            problems.error(where, name, reason, f"Include {base}")
    if not base.startswith(PROFILE_PREFIX):
        return
    undoing = [key for key, value in patch.cmdlines.items() if key.startswith(_PROFILE_CMDLINES) or value[:1] == "-"]
    undoing += [key for key in ("replace", "drop", "enabled") if key in patch.section("bootloader")]
    for key in undoing + [key for key in patch.section("variables") if "isolated_cores" in key]:
        reason = "overrides CPU sets or kernel arguments of the pool's profile, so the nodes would never match that"
        problems.error(where, key, reason, "Make the change in the profile")
