"""Whether a pool's rendered MachineConfig holds all of the wanted tuning.

A profile has no observedGeneration, and the pool's conditions hold between two renders. So each link from the profile
to the rendered config is compared by content.
"""

from __future__ import annotations

from typing import Any

from ..._core.words import some
from ..._model.objects import Object, annotations_of, is_terminating, labels_of, name_of
from ..._model.profile.build import Tuning, describe_tuning
from ..._model.profile.cmdline import compare_cmdline, split_args
from ..._model.profile.fields import written
from ..._model.resources import PERFORMANCE_PROFILE
from ..._model.selectors import selects
from ..._node.settings import check_settings
from ..probe import described
from ..profiles import units_missing, units_of
from ..rounds import BY_CPU_COUNT
from .node_config import runtime_unrendered
from .state import ROLE, ClusterState

_COMPUTED, _DEPENDENCIES = "tuned.openshift.io/bootcmdline", "tuned.openshift.io/bootcmdline-deps"


def unrendered(
    state: ClusterState,
    pool: str,
    tuning: Tuning | None,
    previous: list[Object],
    computable: bool = True,
    patched: bool = False,
) -> list[str]:
    """`previous` are the manifests from before the edit. TuneD computes no arguments unless it is `computable`.

    The operator empties the MachineConfig of a `patched` pool's kernel arguments, where otherwise it deletes it.
    """
    config = state.config(pool)
    if not config:
        return ["the Machine Config Operator has not rendered a config yet"]
    earlier = [argument for manifest in previous if (one := described(manifest)) for argument in one.kernel_args]
    missing = runtime_unrendered(state, pool) + (_kubelet_missing(state, tuning) if tuning else [])
    if tuning and tuning.profile:
        missing += _arguments_missing(state, pool, tuning, earlier) if computable else []
        missing += units_missing(config, tuning.profile)
    else:
        missing += [
            f"the MachineConfig {name} is still there"
            for name in _outputs(pool, previous, tuning)
            if name in state.machine_configs and not (patched and name == f"50-nto-{pool}")
        ]
    if tuning and previous:  # of the other kind, whose MachineConfig could come later by name
        missing += [
            f"the KubeletConfig {name_of(one)} is being deleted"
            for one in state.kubelet_configs.values()
            if is_terminating(one)
        ]
    return missing or _sources_missing(state, pool, config)


def vendor_doubts(state: ClusterState, pool: str, tuning: Tuning | None, previous: list[Object]) -> list[str]:
    """Before 4.22 only the arguments themselves show that TuneD has seen an edit, and some depend on the CPU's vendor.

    A Node does not name its vendor, so any of its architecture will do.
    It is only a doubt, since a later release may compute other arguments.
    """
    if not (tuning and tuning.profile and previous):
        return []

    def arguments(manifest: Object, vendor: str) -> list[str]:
        return describe_tuning(manifest, tuning.topology, state.release, vendor).kernel_args

    def fits(node: Object, vendor: str) -> bool:
        earlier = [word for one in previous if described(one) for word in arguments(one, vendor)]
        return not _wrong(node, arguments(tuning.manifest, vendor), earlier)

    def vendors(node: Object) -> tuple[str, ...]:
        return ("arm",) if written(node, "status.nodeInfo.architecture") == "arm64" else ("intel", "amd")

    nodes = (node for node in state.nodes.get(pool, []) if not any(fits(node, vendor) for vendor in vendors(node)))
    return [f"TuneD on the node {name_of(node)} has not computed its CPU vendor's new arguments" for node in nodes]


def _wrong(node: Object, wanted: list[str], earlier: list[str]) -> list[str]:
    """Those that follow from the number of CPUs are final only after a boot that switches some off."""
    lacking, stale = compare_cmdline(wanted, annotations_of(node).get(_COMPUTED, ""), earlier)
    return [argument for argument in lacking + stale if not argument.startswith(BY_CPU_COUNT)]


def _outputs(pool: str, previous: list[Object], tuning: Tuning | None) -> list[str]:
    profiles = [f"50-performance-{name_of(one)}" for one in previous if one["kind"] == PERFORMANCE_PROFILE.kind]
    kubelet = [f"99-{pool}-generated-kubelet"] if previous and not tuning else []
    return [*profiles, *([f"50-nto-{pool}"] if profiles else []), *kubelet]


def kubelet_config_of(state: ClusterState, tuning: Tuning) -> Object | None:
    return state.kubelet_configs.get(f"{'performance-' if tuning.profile else ''}{name_of(tuning.manifest)}")


def _kubelet_missing(state: ClusterState, tuning: Tuning) -> list[str]:
    found = kubelet_config_of(state, tuning)
    if found is None:
        return ["the Node Tuning Operator has not made the profile's KubeletConfig yet"]
    if tuning.profile:
        checks = check_settings(tuning.kubelet, found["spec"].get("kubeletConfig") or {})
        if stale := [check.check for check in checks if check.status == "failed"]:
            return [f"the profile's KubeletConfig does not have the wanted {some(stale)} yet"]
    last = (written(found, "status.conditions") or [{}])[-1]
    seen = (
        written(found, "status.observedGeneration") == found["metadata"]["generation"] and last.get("type") == "Success"
    )
    return [] if seen else [f"the Machine Config Operator has not taken up the KubeletConfig {name_of(found)}"]


def _arguments_missing(state: ClusterState, pool: str, tuning: Tuning, earlier: list[str]) -> list[str]:
    """TuneD computes them on each node, and the operator stores them once all nodes agree."""
    stored = " ".join(written(state.machine_configs.get(f"50-nto-{pool}"), "spec.kernelArguments") or [])
    tuned, missing = state.tuned(tuning.manifest), []
    if tuned is None:
        return ["the Node Tuning Operator has not made the profile's Tuned yet"]
    current = f"{name_of(tuned)}:{tuned['metadata']['generation']}"
    for node in state.nodes.get(pool, []):
        notes = annotations_of(node)
        if _wrong(node, tuning.kernel_args, earlier) or current not in notes.get(_DEPENDENCIES, current).split(","):
            missing.append(f"TuneD on the node {name_of(node)} has not computed the new kernel arguments")
        elif split_args(notes[_COMPUTED]) != split_args(stored):
            missing.append(f"the MachineConfig 50-nto-{pool} does not have the arguments of the node {name_of(node)}")
    return missing


def _sources_missing(state: ClusterState, pool: str, config: Object) -> list[str]:
    """The pool's own MachineConfigs are merged after those of `worker`, by name, and a later file or unit wins."""
    live = state.pools[pool]
    selected = {
        name: one
        for name, one in state.machine_configs.items()
        if selects(live["spec"]["machineConfigSelector"], labels_of(one))
    }
    own = [one for _name, one in sorted(selected.items()) if labels_of(one)[ROLE] == pool]
    holds = {source["name"] for source in live["spec"]["configuration"].get("source") or []} == set(selected)
    for part in (_files, units_of):
        wanted = {
            key: entry.get("contents") for one in own for key, entry in part(one).items() if entry.get("contents")
        }
        holds &= all(
            _content(part(config).get(key, {}).get("contents")) == _content(value) for key, value in wanted.items()
        )
    arguments = {word for one in selected.values() for word in _arguments(one)}
    # Rendering can add arguments of its own, such as those for cgroups, but none of these.
    holds &= arguments <= _arguments(config) and not compare_cmdline(arguments, " ".join(_arguments(config)))[1]
    return [] if holds else ["the Machine Config Operator has not rendered the newest MachineConfigs yet"]


def _arguments(config: Object) -> set[str]:
    return set(split_args(" ".join(config["spec"].get("kernelArguments") or [])))


def _files(config: Object) -> dict[str, Object]:
    return {one["path"]: one for one in written(config, "spec.config.storage.files") or []}


def _content(contents: Any) -> Any:
    """Rendering fills in a file's `compression` and `verification`."""
    return contents.get("source") if isinstance(contents, dict) else contents
