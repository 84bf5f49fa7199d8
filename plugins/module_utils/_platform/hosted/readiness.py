"""Decides from state alone, never from a transition, whether a pool may take its next step or is done."""

from __future__ import annotations

from ..._core.problems import Finding
from ..._core.waiting import blocker
from ..._model.objects import Object, condition, name_of
from ..._model.profile.build import KUBELET_CONFIG
from ..._model.profile.cmdline import compare_cmdline
from ..ownership import PatchAnnotation, RolloutAnnotation
from ..patches import arguments_lag, gone_arguments
from ..probe import SHORT_GRACE, NodeProbe, Pending
from ..rounds import BY_CPU_COUNT, present_nodes_can_compute, renders_without_nodes
from ..target import Target
from ..tuned import awaits_profile, check_tuned, degradation, has_tuned_work
from .conditions import (
    blockers,
    config_hash,
    config_pending,
    machines_named,
    machines_pending,
    node_trouble,
    node_troubles,
    nodes_pending,
)
from .view import View

_FOR_DIAGNOSIS = 30  # seconds that a reading may be old if it only explains a wait or ends it early
_WHILE_NODES_LAG = 12


class Readiness:
    def __init__(self, target: Target, view: View, probe: NodeProbe) -> None:
        self._target, self._view, self._probe = target, view, probe
        self._profile = target.tuning.profile if target.tuning else None
        self._tuned_by_operator = bool(self._profile or target.delivery.patch)
        self._untuned_at: str | None = None
        self._only_nodes_lag = False
        self.tolerated: list[str] = []  # the degraded nodes that allow_degraded_tuned lets pass

    def read_pool(self) -> Object | None:
        """Seldom while only the nodes lag behind it: it is read again before anything is called done."""
        age, self._only_nodes_lag = _WHILE_NODES_LAG if self._only_nodes_lag else 0, False
        return self._view.pool(self._target.name, age)

    def failures(self, pool: Object) -> list[Finding]:
        """What needs a person. While machines roll, a degraded node may be an old one that is about to go."""
        found = blockers(pool)
        if machines_named(pool, "AllMachinesReady"):
            found += self._view.servers(_FOR_DIAGNOSIS).blockers(pool)
        if not self._tuned_by_operator or config_pending(pool, True):
            return found
        return found + (self._degraded(_FOR_DIAGNOSIS) and self._degraded(0))

    def _degraded(self, age: float) -> list[Finding]:
        names = [name_of(node) for node in self._view.nodes(self._target.name, age)]
        profiles = self._view.tuned_profiles(age) if names else {}
        states = [profiles.get(name, {}) for name in names]
        if any(awaits_profile(self._target, state) for state in states):
            return []
        for state in states:
            if (words := degradation(state)) and condition(state, "Applied").get("status") != "True":
                return [blocker(words, SHORT_GRACE, "degraded")]
        rendering = self._view.rendering(self._target.name, age)
        return rendering.blockers(names) if rendering else []

    def to_unpause(self, pool: Object) -> Pending:
        """The edit should be in the pool's config before machines are replaced, so that they are replaced once."""
        tuning, edit = self._target.tuning, PatchAnnotation.read(pool)
        annotation, patch = RolloutAnnotation.read(pool), self._target.delivery.patch
        previous = annotation.previous if annotation else []
        of_profile = annotation and (self._profile or any(one["kind"] != KUBELET_CONFIG for one in previous))
        if not (of_profile or (edit and (edit.kernel_args or (patch and patch.boot_settings)))):
            return Pending()
        rendering = self._view.rendering(self._target.name)
        if rendering is None:
            return Pending(doubts=["giving the operator time to render the profile, which cannot be seen from here"])
        if arguments_lag(rendering.kernel_arguments(), self._target, edit, previous):
            return Pending(doubts=["the new kernel arguments are not computed yet"])
        if tuning is None or self._profile is None:
            lingers = self._target.profile is None and rendering.has_profile_configs()
            return Pending(doubts=["the earlier profile's configs are still there"] if lingers else [])
        if not (rendering.mirrors(self._profile) and rendering.has_node_configs(tuning)):
            return Pending(doubts=["the new profile is not rendered yet"])
        wanted = [argument for argument in tuning.kernel_args if not argument.startswith(BY_CPU_COUNT)]
        lacking = compare_cmdline(wanted, " ".join(rendering.kernel_arguments()))[0]
        if lacking and present_nodes_can_compute(self._target):
            return Pending(doubts=["the new kernel arguments are not computed yet"])
        return Pending()

    def for_first_node(self, pool: Object) -> Pending:
        """A node that boots before the profile is rendered is replaced once more than it has to be."""
        missing = config_pending(pool, self._tuned_by_operator)
        missing += [f"the machine {name} has yet to go" for name in sorted(machines_named(pool, "AllMachinesReady"))]
        if missing or self._target.tuning is None or self._profile is None:
            return Pending(missing)
        rendering, early = self._view.rendering(self._target.name), renders_without_nodes(self._view.cluster.release)
        if rendering is None:
            rendered = not early or bool(condition(pool, "performance.operator.openshift.io/Available"))
        else:
            outputs = rendering.has_node_configs(self._target.tuning) if early else rendering.has_tuned()
            rendered = rendering.mirrors(self._profile) and outputs
        return Pending(doubts=[] if rendered else ["the Node Tuning Operator has not rendered the profile yet"])

    def to_grow(self, pool: Object) -> Pending:
        """One tuned node is enough: a pool must be able to grow past a broken one."""
        missing = config_pending(pool, self._tuned_by_operator)
        if missing:
            return Pending(missing)
        nodes = self._nodes(pool)
        sound = [node for node in nodes if not node_trouble(pool, node)]
        if not sound:
            return Pending(machines_pending(pool) + node_troubles(pool, nodes) or ["no node has joined yet"])
        return self._tuned(pool, sound)

    def to_finish(self, pool: Object) -> Pending:
        missing = config_pending(pool, self._tuned_by_operator) + machines_pending(pool)
        if missing:
            return Pending(missing + node_troubles(pool, self._view.nodes(self._target.name, _FOR_DIAGNOSIS)))
        nodes = self._nodes(pool)
        missing = nodes_pending(pool, nodes)
        self._only_nodes_lag = bool(missing)
        return Pending(missing) if missing else self._tuned(pool, nodes)

    def _nodes(self, pool: Object) -> list[Object]:
        """A node that has to boot again cannot do so without a change in the pool's status."""
        still = self._untuned_at == pool["metadata"]["resourceVersion"]
        return self._view.nodes(self._target.name, _FOR_DIAGNOSIS if still else 0)

    def _tuned(self, pool: Object, nodes: list[Object]) -> Pending:
        annotation = RolloutAnnotation.read(pool) or RolloutAnnotation()
        pending = self._probe.read(
            self._target, nodes, annotation.previous, gone_arguments(self._target, PatchAnnotation.read(pool))
        )
        self._untuned_at = pool["metadata"]["resourceVersion"] if self._probe.awaits_a_boot(nodes) else None
        if pending.missing:
            return pending
        if nodes and annotation.config_hash and annotation.config_hash == config_hash(pool):
            pending.doubts.append("HyperShift has not rolled out a new config since the edit")
        if has_tuned_work(self._target, pool):
            self._operator_pending(pool, nodes, pending)
        last = self._view.pool_at_last(self._target.name)
        if not last or last["metadata"]["generation"] != pool["metadata"]["generation"]:
            pending.missing.append("the pool changed while its nodes were read")
        else:
            pending.missing += config_pending(last, self._tuned_by_operator)
            pending.missing += machines_pending(last) if not machines_pending(pool) else []
        return pending

    def _operator_pending(self, pool: Object, nodes: list[Object], pending: Pending) -> None:
        profile = self._profile
        rendering = self._view.rendering(self._target.name) if profile else None
        if profile and rendering and not rendering.mirrors(profile):
            pending.doubts.append("HyperShift has not passed the profile on yet")
        if not nodes:
            return
        view = self._view
        self.tolerated = check_tuned(
            pending,
            self._target,
            pool,
            nodes,
            profile and view.tuned(profile),
            view.tuned_profiles(),
            view.cluster.guest,
        )
