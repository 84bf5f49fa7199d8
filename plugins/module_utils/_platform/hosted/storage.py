"""Decides which ConfigMap holds a pool's tuning, and what has to change in it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._core.documents import dump_document
from ..._core.plan import Plan
from ..._core.problems import Problems
from ..._kube.edits import plan_create, plan_delete, plan_edit
from ..._model.objects import Object, condition, is_ours, name_of, new_object
from ..._model.profile.build import Tuning
from ..._model.profile.compare import Difference, differences, keep_spelling
from ..._model.resources import CONFIG_MAP
from ..ownership import DigestAnnotation, NodeConfigAnnotation, TuningAnnotation, claim, release
from ..profiles import StoredTuning
from ..target import Target
from .state import REFERENCE_LISTS, PoolsState, stored_tuning

_SUFFIXES = {"tuning": "tuning", "config": "kubelet"}
_KIND_NAMES = {"tuning": "profile", "config": "KubeletConfig"}


@dataclass
class Storage:
    """`reference` is the data key and name of the ConfigMap that the pool should list, and `holder` that ConfigMap."""

    reference: tuple[str, str] | None = None
    holder: Object | None = None
    text: str | None = None  # None if what is stored means the same already
    shared: bool = False
    listed: bool = False  # the pool lists it already
    restored: bool = False  # it has lost the pool's tuning, and gets it back
    dropped: list[Object] = field(default_factory=list)  # ours no longer
    detached: list[str] = field(default_factory=list)  # those of them that hold the tuning that is to go
    previous: list[Object] = field(default_factory=list)  # the manifests in force now, if they are to change
    differences: list[Difference] = field(default_factory=list)
    node_references: list[tuple[str, str]] = field(default_factory=list)  # to the ConfigMaps of the node config

    @property
    def references(self) -> list[tuple[str, str]]:
        return [*filter(None, [self.reference]), *self.node_references]

    @property
    def rolls(self) -> bool:
        return any(not difference.live for difference in self.differences)


def decide_storage(observed: PoolsState, target: Target, problems: Problems) -> Storage:
    storage, tuning = Storage(), target.tuning
    if tuning:
        in_force = target.stored.get(tuning.key)
        name = in_force.name if in_force else _usual_name(target, tuning)
        storage.reference, storage.holder = (tuning.key, name), observed.config_maps.get(name)
        storage.listed = target.name in observed.users_of(name)
        storage.shared = bool(observed.users_of(name) - {target.name})
        stored = in_force or stored_tuning(storage.holder, tuning.key)
        found = differences(stored.manifest, tuning.manifest) if stored else []
        if found or not stored or stored.lost:
            storage.text = dump_document(keep_spelling(stored.manifest, tuning.manifest) if stored else tuning.manifest)
        if in_force:
            storage.differences, storage.previous = found, [in_force.manifest] if found else []
            storage.restored = in_force.lost
        elif storage.listed and _is_frozen(target, storage):
            storage.restored = True
            if DigestAnnotation.read(target.live) != DigestAnnotation.of(storage.text or ""):
                unknown = f"the {_KIND_NAMES[tuning.key]}, which cannot be compared with the one that {name} has lost"
                storage.differences = [Difference(unknown, None, "added", False)]
        else:
            storage.differences = [Difference(_KIND_NAMES[tuning.key], None, "added", False)]
            _check_references(observed, target, tuning, problems)
        _check_holder(observed, target, storage, stored, problems)
    kept = storage.reference[1] if storage.reference else None
    ours = (item for item in config_maps_of(observed, target.name) if not NodeConfigAnnotation.read(item))
    storage.dropped = [item for item in ours if name_of(item) != kept]
    for key, suffix in _SUFFIXES.items():
        name = f"{target.name}-{suffix}"
        deleted = name not in observed.config_maps and target.name in observed.users_of(name)
        if deleted and name != kept and key not in target.stored:
            storage.detached.append(name)
            storage.differences.append(Difference(_KIND_NAMES[key], "present", None, False))
    for key, other in target.stored.items():
        goes = other.config_map in storage.dropped or (other.lost and other.name != kept)
        if goes:
            if not other.alone:
                reason = f"cannot be removed, since the ConfigMap {other.name} holds other documents too"
                problems.error(f"{target.where}.profile", None, reason, "Move those to a ConfigMap of their own first")
            storage.detached.append(other.name)
            storage.differences.append(Difference(_KIND_NAMES[key], "present", None, False))
            storage.previous.append(other.manifest)
        if tuning and key != tuning.key:
            _check_other_kind(target, other, goes, problems)
    return storage


def _is_frozen(target: Target, storage: Storage) -> bool:
    """HyperShift leaves a pool's nodes as they are while a ConfigMap that it lists is missing or invalid."""
    return storage.holder is None or condition(target.live or {}, "ValidTuningConfig").get("status") == "False"


def note_digest(pool: Object, target: Target, storage: Storage) -> None:
    """Only along with another write, so that a pool which has no digest yet is not changed for its sake."""
    if target.tuning and (storage.text or storage.differences):
        DigestAnnotation.of(storage.text or (storage.holder or {})["data"][target.tuning.key]).write(pool)
    elif storage.detached and not target.tuning:
        DigestAnnotation.erase(pool)


def _usual_name(target: Target, tuning: Tuning) -> str:
    return f"{target.name}-{_SUFFIXES[tuning.key]}"


def node_prefix(target: Target) -> str:
    """How the names of the ConfigMaps of a pool's node config begin."""
    return f"{target.name}-node-"


def new_holder(target: Target, tuning: Tuning, namespace: str) -> Object:
    data = {tuning.key: dump_document(tuning.manifest)}
    manifest = new_object(CONFIG_MAP, _usual_name(target, tuning), namespace, data=data)
    claim(manifest, TuningAnnotation(target.name, created=True))
    return manifest


def config_maps_of(observed: PoolsState, pool: str) -> list[Object]:
    return [
        item
        for item in observed.config_maps.values()
        if (TuningAnnotation.read(item) or TuningAnnotation()).pool == pool
    ]


def _check_references(observed: PoolsState, target: Target, tuning: Tuning, problems: Problems) -> None:
    """An adopted pool's tuning may have been in the missing one, under a name that can no longer be found out."""
    references = REFERENCE_LISTS[tuning.key]
    for entry in (target.live["spec"].get(references) or []) if target.live else []:
        if entry["name"] not in observed.config_maps and not entry["name"].startswith(node_prefix(target)):
            reason = (
                f"lists the ConfigMap {entry['name']}, which does not exist, so HyperShift leaves the pool as it is"
            )
            problems.error(target.where, target.name, reason, f"Put it back, or take it out of spec.{references}")


def _check_holder(
    observed: PoolsState, target: Target, storage: Storage, stored: StoredTuning | None, problems: Problems
) -> None:
    if storage.holder is None:
        return
    where, name = target.tuning_where, name_of(storage.holder)
    if storage.text and storage.shared:
        others = ", ".join(sorted(observed.users_of(name) - {target.name}))
        reason = f"differs from the ConfigMap {name}, and changing that would also roll {others}"
        problems.error(where, None, reason, "Give the other pools a ConfigMap of their own first")
    elif storage.text and stored and not stored.alone:
        reason = f"differs from the ConfigMap {name}, which holds other documents too"
        problems.error(where, None, reason, "Move those to a ConfigMap of their own first")
    elif storage.text and not stored and not is_ours(storage.holder):
        problems.error(where, None, f"needs the ConfigMap {name}, which holds something else", "Rename one of them")
    elif not storage.shared and not is_ours(storage.holder) and not target.pool.adopt:
        reason = f"belongs in the ConfigMap {name}, which was not made by cnf.tuning"
        problems.error(where, None, reason, "Set adopt: true on the pool to take it over")


def _check_other_kind(target: Target, other: StoredTuning, dropped: bool, problems: Problems) -> None:
    """A pool has one KubeletConfig, and a profile generates one. HyperShift checks that before it drops a profile."""
    where = target.tuning_where
    if not dropped:
        reason = f"cannot be combined with the {_KIND_NAMES[other.key]} in the ConfigMap {other.name}"
        problems.error(where, None, reason, "Take that ConfigMap out of the pool first")
    elif other.key == "tuning":
        reason = "cannot go from a profile to a KubeletConfig in one step: HyperShift would stop managing the pool"
        remediation = "Deploy once with no profile, then with the KubeletConfig"
        if target.pool.profile is None:
            remediation = "Deploy once with no profile and none of these, then with them"
        problems.error(where, None, reason, remediation)


def plan_holder(plan: Plan, observed: PoolsState, target: Target, storage: Storage) -> None:
    if target.tuning is None or storage.reference is None or (storage.holder and storage.shared):
        return
    key, management = target.tuning.key, observed.cluster.management
    if storage.holder is None:
        holder = new_holder(target, target.tuning, observed.cluster.namespace)
        holder["metadata"]["name"], holder["data"][key] = storage.reference[1], storage.text
        plan_create(plan, management, CONFIG_MAP, holder)
        return

    def edit(item: Object) -> None:
        claim(item, TuningAnnotation(target.name, (TuningAnnotation.read(item) or TuningAnnotation()).created))
        if storage.text:
            item.setdefault("data", {})[key] = storage.text

    plan_edit(plan, management, CONFIG_MAP, storage.holder, edit)


def plan_let_go(plan: Plan, observed: PoolsState, config_map: Object, leaving: set[str]) -> None:
    """Deletes a ConfigMap that we made and that no pool but the `leaving` ones lists. Any other is released."""
    annotation = TuningAnnotation.read(config_map)
    if annotation and annotation.created and observed.users_of(name_of(config_map)) <= leaving:
        plan_delete(plan, observed.cluster.management, CONFIG_MAP, config_map)
    else:
        plan_edit(plan, observed.cluster.management, CONFIG_MAP, config_map, release)
