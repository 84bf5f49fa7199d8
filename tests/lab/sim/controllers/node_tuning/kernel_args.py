"""Writes the kernel arguments that a pool's nodes agree on into 50-nto-<pool>, and keeps the ClusterOperator.

Follows openshift/cluster-node-tuning-operator, pkg/operator: syncMachineConfig and pruneMachineConfigs in
controller.go, and status.go.
"""

from ... import names
from ...engine import Controller
from ...kinds import CLUSTER_OPERATOR, MACHINE_CONFIG, NODE, TUNED_PROFILE
from ...objects import annotations_of, dig, holds, name_of, with_condition
from ..machine_config.pools import members, pools_taking
from ..tuning.operator import HOLDS_BACK_FROM
from .choice import Choices

GENERATED_BY = "tuned.openshift.io/generated-by-controller-version"
_FAULTS = {
    "MCLabelsAcrossMCPs": "use machineConfigLabels that match across multiple MCPs",
    "ProfileConflict": "with bootcmdline conflict",
}


class KernelArguments(Controller):
    delays = {"nto.kernel_args": 0.4, "nto.prune": 0.3}  # noqa: RUF012

    def reconcile(self):
        choices, by_pool, nodes = Choices(self.cluster), members(self.guest), self.guest.list(NODE)
        faults = []
        for node in nodes:
            choice = choices.of(node)
            chosen, labels = choice.profile, not choice.conflict and choice.by_pool
            profile = self.guest.get(TUNED_PROFILE, name_of(node), names.TUNING_NAMESPACE)
            if labels and dig(profile, "status", "tunedProfile") == chosen and holds(profile, "Applied"):
                pool, *others = map(name_of, pools_taking(choices.pools, labels))
                with self.isolated():
                    faults.append("MCLabelsAcrossMCPs" if others else self._sync(choices, pool, by_pool[pool], labels))
        self._prune(choices)
        self._report(faults, len(nodes))

    def _sync(self, choices, pool, nodes, labels):
        reported = [annotations_of(node) for node in nodes]
        current = all(each.get(names.BOOT_CMDLINE_DEPS) == choices.made_from for each in reported)
        if self.cluster.release >= HOLDS_BACK_FROM and not current:
            return None
        cmdlines = {each.get(names.BOOT_CMDLINE, "") for each in reported}  # a node that has not reported disagrees
        if len(cmdlines) != 1:
            return "ProfileConflict" if cmdlines else None
        name, arguments = choices.config_name(labels), cmdlines.pop().split()
        if dig(self.guest.get(MACHINE_CONFIG, name), "spec", "kernelArguments", default=[]) != arguments:
            if not self.due("nto.kernel_args", pool):
                return None
            spec = {"config": {"ignition": {"version": "3.2.0"}}, "kernelArguments": arguments}
            notes = {GENERATED_BY: self.cluster.version}
            self.guest.ensure(MACHINE_CONFIG, MACHINE_CONFIG.new(name, None, labels, notes, spec=spec))
        if self.cluster.bootcmdline_ready.get(pool) != choices.made_from:
            self.cluster.bootcmdline_ready[pool] = choices.made_from
            self.cluster.nodes_changed()
        return None

    def _prune(self, choices):
        """A new custom pool whose name sorts before `worker` changes the name, which costs `worker` its arguments."""
        wanted = {
            choices.config_name(rule["machineConfigLabels"])
            for rule in choices.rules
            if rule.get("machineConfigLabels")
        }
        for config in self.guest.list(MACHINE_CONFIG):
            name = name_of(config)
            if GENERATED_BY in annotations_of(config) and name not in wanted and self.due("nto.prune", name):
                self.guest.remove(MACHINE_CONFIG, config)

    def _report(self, faults, total):
        live = self.guest.ensure(CLUSTER_OPERATOR, CLUSTER_OPERATOR.new("node-tuning", spec={}))
        reason = next((each for each in _FAULTS if each in faults), None)
        message = reason and f"{faults.count(reason)}/{total} Profiles {_FAULTS[reason]}"
        conditions = with_condition(dig(live, "status", "conditions", default=[]), self.now(), "Available", True)
        said = {"reason": reason or "AsExpected", "message": message}
        conditions = with_condition(conditions, self.now(), "Degraded", bool(reason), **said)
        self.guest.set_status(CLUSTER_OPERATOR, live, {"conditions": conditions})
