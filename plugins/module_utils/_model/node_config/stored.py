"""Holds a pool's node config against the objects that the pool has, by what they mean.

An object that does what the site asks for stays as it is, whoever made it and whatever its name, since HyperShift rolls
a pool for any other byte. One that is not ours is changed only with `adopt`, and only if none of its settings is lost.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._core.problems import Problems
from ..._core.words import some
from ..objects import Object, name_of
from ..profile.compare import Difference
from ..profile.fields import listed, written
from ..resources import TUNING_NAMESPACE
from . import machine_config
from .build import NodeConfig
from .machine_config import MACHINE_CONFIG_KIND, kdump_spec, meaning, modules_spec
from .manifests import API_VERSIONS, ROLE
from .merging import operand_for
from .patch import PRIORITY, TUNED_KIND, Patch, read_patch, texts_of
from .runtime import RUNTIME_CONFIG, runtime_meaning, runtime_settings
from .spec import is_plain_sysctl

_MODULES, _KDUMP = "50-cnf-tuning-kernel-modules", "50-cnf-tuning-kdump"


@dataclass(frozen=True)
class Held:
    """An object that a pool has. `holder` is the ConfigMap that it is in, or on a standalone cluster the object."""

    item: Object
    holder: Object
    ours: bool
    exclusive: bool = True  # it can be changed without touching another pool or another document
    entry: Object | None = None  # of a Tuned: the entry of `recommend` that selects the pool's nodes

    @property
    def title(self) -> str:
        inside = "" if self.holder is self.item else f" in the ConfigMap {name_of(self.holder)}"
        return f"{self.item['kind']} {name_of(self.item)}{inside}"


@dataclass(frozen=True)
class Placed:
    """An object that a pool is to have, and the one that it has for that purpose now."""

    item: Object
    held: Held | None = None

    @property
    def changes(self) -> bool:
        return self.held is None or self.held.item is not self.item

    def is_ours_to_keep(self, adopt: bool) -> bool:
        """If not, it does what the site asks for, and is left to its owner."""
        return self.held is None or self.held.ours or (adopt and self.held.exclusive)


@dataclass(frozen=True)
class Surroundings:
    """`profile` is the PerformanceProfile that the pool will have."""

    pool: str
    standalone: bool = False
    adopt: bool = False
    profile: Object | None = None
    had_profile: bool = False


@dataclass
class Delivery:
    """`conflicts` keep it from being carried out, but not from being verified."""

    placed: list[Placed] = field(default_factory=list)
    dropped: list[Held] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    conflicts: Problems = field(default_factory=Problems)
    tuned_profile: str | None = None
    patch: Patch | None = None
    earlier_patch: Patch | None = None
    earlier_tuned_profile: str | None = None

    @property
    def rolls(self) -> bool:
        return any(not difference.live for difference in self.differences)

    @property
    def needs_a_boot(self) -> bool:
        """Whether a node that joins the pool has to boot for it."""
        return any(one.item["kind"] != TUNED_KIND for one in self.placed) or bool(
            self.patch and self.patch.boot_settings
        )

    def of_kind(self, kind: str) -> list[Placed]:
        return [one for one in self.placed if one.item["kind"] == kind]

    @property
    def patch_changes(self) -> bool:
        gone = any(one.item["kind"] == TUNED_KIND for one in self.dropped)
        return gone or any(one.changes for one in self.of_kind(TUNED_KIND))


def deliver(config: NodeConfig | None, held: list[Held], around: Surroundings) -> Delivery:
    matching = _Matching(config, held, around)
    matching.tuned()
    matching.runtime()
    matching.machine_configs()
    return matching.delivery


def needs_a_boot(held: list[Held]) -> bool:
    return any(one.item["kind"] != TUNED_KIND or patch_of(one).boot_settings for one in held)


def settings_of(held: Held, base: str) -> Object | None:
    """The keys of `node_config` that say all that a stored object does, or None if only `manifests` can.

    `base` is the pool's `base_profile`.
    """
    if held.item["kind"] == MACHINE_CONFIG_KIND:
        return machine_config.as_settings(held.item)
    if held.item["kind"] == RUNTIME_CONFIG:
        settings = runtime_settings(held.item)
        return {"container_runtime": {key: settings[key] for key in runtime_meaning(settings)}}
    patch = patch_of(held)
    plain = {name: value for name, value in patch.section("sysctl").items() if is_plain_sysctl(name, value)}
    says_all = patch.includes == [base] and len(plain) == len(patch.settings) and patch.operand == operand_for(plain)
    return {"sysctls": plain} if plain and says_all else None


def winning_entry(tuned: Object, selects: Callable[[Object], bool], has_profile: bool) -> Object | None:
    """The entry of `recommend` that the pool's nodes follow, unless the profile's Tuned or the default outranks it."""
    limit = 20 if has_profile else 40
    ranked = [one for one in listed(tuned, "spec.recommend") if isinstance(one.get("priority"), int) and selects(one)]
    return min((one for one in ranked if one["priority"] <= limit), key=lambda one: one["priority"], default=None)


def matches(rules: Any, labels: Mapping[str, str]) -> bool:
    """Whether a `match` selects a node by its labels. What pods it will run is not known."""
    return not rules or any(
        rule.get("type") != "pod"
        and rule.get("label") in labels
        and rule.get("value") in (None, labels[rule["label"]])
        and matches(rule.get("match"), labels)
        for rule in rules
        if isinstance(rule, dict) and isinstance(rule.get("label"), str)
    )


def patch_of(held: Held) -> Patch:
    """An empty one for a Tuned that does nothing to the pool."""
    try:
        return read_patch(texts_of(held.item), held.entry) if held.entry else Patch()
    except ValueError:
        return Patch()


class _Matching:
    def __init__(self, config: NodeConfig | None, held: list[Held], around: Surroundings) -> None:
        self._config, self._around, self.delivery = config, around, Delivery()
        self._where = config.spec.where if config else ""
        self._held = sorted(held, key=lambda one: (not one.ours, name_of(one.item)))

    def _of_kind(self, kind: str) -> list[Held]:
        return [one for one in self._held if one.item["kind"] == kind]

    def _differs(self, what: str, live: bool = False) -> None:
        difference = Difference(f"node_config.{what}", None, None, live)
        if difference not in self.delivery.differences:
            self.delivery.differences.append(difference)

    def _new(self, kind: str, name: str, spec: Object, held: Held | None) -> Placed:
        """Names are cluster-wide on a standalone cluster, so there each has the pool's in it."""
        pool, standalone = self._around.pool, self._around.standalone
        metadata: Object = {"name": f"{name}-{pool}" if standalone and f"-{pool}-" not in f"-{name}-" else name}
        if kind == MACHINE_CONFIG_KIND:
            metadata["labels"] = {ROLE: pool if standalone else "worker"}
        elif kind == TUNED_KIND:
            metadata["namespace"] = TUNING_NAMESPACE
        item = {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata, "spec": spec}
        return Placed({**item, "metadata": held.item["metadata"]} if held else item, held)

    def _may_change(self, held: Held, lost: list[str], why: str) -> None:
        if held.ours and held.exclusive:
            return
        if not held.exclusive:
            remediation = "Make the change in that object, or give this pool an object of its own first"
            reason = f"differs from the {held.title}, which is not this pool's alone, and {why}"
        elif lost:
            remediation = "Add those to node_config and set adopt: true, or take that object away"
            reason = f"lacks {some(lost)} of the {held.title}, which is not ours, and {why}"
        elif not self._around.adopt:
            remediation = "Set adopt: true to take it over"
            reason = f"differs from the {held.title}, which is not ours, and {why}"
        else:
            return
        self.delivery.conflicts.error(self._where, None, reason, remediation)

    def _refuse_rivals(self, rivals: list[Held], why: str) -> None:
        for rival in rivals:
            reason = f"cannot be combined with the {rival.title}, since {why}"
            remediation = "Move its settings to node_config, and take it away"
            self.delivery.conflicts.error(self._where, None, reason, remediation)

    def tuned(self) -> None:
        delivery, around, wanted = self.delivery, self._around, self._config.patch if self._config else None
        found = [one for one in self._of_kind(TUNED_KIND) if one.ours or (wanted and one.entry)]
        found.sort(key=lambda one: (not one.ours, one.entry["priority"] if one.entry else 0))
        held, why = next(iter(found), None), "a node runs only one Tuned patch"
        present = patch_of(held) if held else None
        delivery.patch, delivery.dropped = wanted, [one for one in found[1 if wanted else 0 :] if one.ours]
        # The operator keeps kernel arguments only for a patch that is not chosen by `match`.
        unsynced = bool(held and written(held.entry, "match") and wanted and wanted.has_arguments)
        if wanted:
            rank = held.entry["priority"] if held and held.entry else PRIORITY
            same = present == wanted and not unsynced
            rivals = [one for one in found[1:] if not one.ours and one.entry]
            self._refuse_rivals([one for one in rivals if not same or written(one.entry, "priority") <= rank], why)
            if held and same:
                delivery.placed.append(Placed(held.item, held))
                delivery.tuned_profile = written(held.entry, "profile")
                return
            if held and present:
                self._may_change(held, [key[1] for key in present.settings if key not in wanted.settings], why)
            name = delivery.tuned_profile = f"cnf-tuning-{around.pool}"
            delivery.placed.append(self._new(TUNED_KIND, name, self._tuned_spec(name, wanted), held))
        elif held is None:
            return
        delivery.earlier_patch, delivery.earlier_tuned_profile = present, written(held and held.entry, "profile")
        present = present if held and held.entry else None
        old, new = present or Patch(), wanted or Patch()
        if old.section("sysctl") != new.section("sysctl"):
            self._differs("sysctls", live=True)
        had = old.includes_profile if present else around.had_profile
        has = new.includes_profile if wanted else around.profile is not None
        rolls = old.boot_settings != new.boot_settings or unsynced or (had != has and around.had_profile and has)
        if rolls or _other_settings(old) != _other_settings(new) or not delivery.differences:
            self._differs(
                "manifests (Tuned)" if rolls or _other_settings(old) or _other_settings(new) else "sysctls", not rolls
            )

    def _tuned_spec(self, name: str, patch: Patch) -> Object:
        around = self._around
        entry: Object = {"profile": name, "priority": PRIORITY, **({"operand": patch.operand} if patch.operand else {})}
        if around.standalone:
            entry["machineConfigLabels"] = written(around.profile, "spec.machineConfigLabel") or {ROLE: around.pool}
        return {"profile": [{"name": name, "data": patch.text()}], "recommend": [entry]}

    def runtime(self) -> None:
        delivery, wanted = self.delivery, self._config.runtime if self._config else {}
        found, why = self._of_kind(RUNTIME_CONFIG), "a pool can have only one ContainerRuntimeConfig"
        if dropped := [one for one in found[1 if wanted else 0 :] if one.ours]:
            delivery.dropped += dropped
            self._differs("container_runtime")
        if not wanted:
            return
        held = next(iter(found), None)
        present = runtime_meaning(runtime_settings(held.item)) if held else {}
        self._refuse_rivals([one for one in found[1:] if not one.ours], why)
        if held and present == runtime_meaning(wanted):
            delivery.placed.append(Placed(held.item, held))
            return
        if held:
            self._may_change(held, [key for key in present if key not in wanted], why)
        spec = {**(held.item.get("spec") or {} if held else {}), "containerRuntimeConfig": wanted}
        delivery.placed.append(self._new(RUNTIME_CONFIG, f"cnf-tuning-{self._around.pool}", spec, held))
        self._differs("container_runtime")

    def machine_configs(self) -> None:
        config, free = self._config, self._of_kind(MACHINE_CONFIG_KIND)
        own = {name_of(item): item["spec"] for item in config.machine_configs} if config else {}
        placed = {name: self._take(free, name, spec, by_name=True) for name, spec in own.items()}
        for name, spec in own.items():
            self._place(placed[name] or self._take(free, name, spec, by_name=False), name, spec, f"manifests ({name})")
        modules, kdump = list(config.spec.kernel_modules if config else []), bool(config and config.spec.kdump)
        generated = [name_of(self._new(MACHINE_CONFIG_KIND, name, {}, None).item) for name in (_MODULES, _KDUMP)]
        asked = set(modules)
        for held in [one for one in free if name_of(one.item) not in generated]:
            does = machine_config.as_settings(held.item) or {}
            loads, dumps = set(does.get("kernel_modules", ())), does.get("kdump", False)
            if does and loads <= asked and (not dumps or (config and config.crash_kernel)):
                free.remove(held)
                self.delivery.placed.append(Placed(held.item, held))
                modules, kdump = [name for name in modules if name not in loads], kdump and not dumps
        if modules:
            spec = modules_spec(modules)
            self._place(self._take(free, _MODULES, spec, by_name=True), _MODULES, spec, "kernel_modules")
        if config and kdump:
            spec = kdump_spec(config.crash_kernel)
            self._place(self._take(free, _KDUMP, spec, by_name=True), _KDUMP, spec, "kdump")
        for held in (one for one in free if one.ours):
            self.delivery.dropped.append(held)
            name = name_of(held.item)
            for what in machine_config.as_settings(held.item) or [
                "kdump" if name == generated[1] else f"manifests ({name})"
            ]:
                self._differs(what)

    def _take(self, free: list[Held], name: str, spec: Object, by_name: bool) -> Held | None:
        names = (name, name_of(self._new(MACHINE_CONFIG_KIND, name, {}, None).item))
        wanted = meaning({"spec": spec})
        held = next(
            (one for one in free if (name_of(one.item) in names if by_name else meaning(one.item) == wanted)), None
        )
        if held:
            free.remove(held)
        return held

    def _place(self, held: Held | None, name: str, spec: Object, what: str) -> None:
        if held and meaning(held.item) == meaning({"spec": spec}):
            self.delivery.placed.append(Placed(held.item, held))
            return
        if held:
            self._may_change(held, [], "the two have one name")
        self.delivery.placed.append(self._new(MACHINE_CONFIG_KIND, name, spec, held))
        self._differs(what)


def _other_settings(patch: Patch) -> Object:
    return {f"{section}.{key}": value for (section, key), value in patch.settings.items() if section != "sysctl"}
