"""Writes a PerformanceProfile's objects, keeps its status, and takes the objects away with it.

Follows openshift/cluster-node-tuning-operator, below pkg/performanceprofile/controller/performanceprofile:
components/handler/handler.go for the order, and status/ for the conditions.
"""

from ... import names
from ...engine import Controller
from ...kinds import KUBELET_CONFIG, MACHINE_CONFIG, NODE, PERFORMANCE_PROFILE, RUNTIME_CLASS, TUNED, TUNED_PROFILE
from ...objects import (
    annotations_of,
    condition,
    deleting,
    difference,
    dig,
    holds,
    name_of,
    owner_of,
    timestamp,
    with_condition,
)
from ..tuning.operator import HOLDS_BACK_FROM, degradation
from .outputs import Unusable, content, outdated, outputs, pool_for

_FINALIZER = "foreground-deletion"


class PerformanceProfiles(Controller):
    delays = {  # noqa: RUF012
        "nto.tuned": 0.3,
        "nto.machine_config": 0,
        "nto.kubelet_config": 0,
        "nto.status": 0.2,
        "nto.finalize": 0.2,
    }

    def reconcile(self):
        self.nodes = self.cluster.nodes  # to run again when the kernel arguments are ready
        for profile in self.guest.list(PERFORMANCE_PROFILE):
            with self.isolated():
                if not deleting(profile):
                    self._sync(self.guest.set_finalizer(PERFORMANCE_PROFILE, profile, _FINALIZER))
                elif self.due("nto.finalize", name_of(profile)):
                    self._finalize(profile)

    def _finalize(self, profile):
        kinds = (TUNED, KUBELET_CONFIG, RUNTIME_CLASS, MACHINE_CONFIG)
        left = [(k, o) for k in kinds for o in self.guest.list(k) if owner_of(o, profile["kind"]) == name_of(profile)]
        for kind, each in left:
            self.guest.remove(kind, each)
        if not left:
            self.guest.set_finalizer(PERFORMANCE_PROFILE, profile, _FINALIZER, present=False)

    def _sync(self, profile):
        try:
            pool = pool_for(self.guest, profile)
            made = outputs(self.cluster, profile, pool)
        except Unusable as error:
            self._status(profile, *error.args)
            return
        paused = annotations_of(profile).get("performance.openshift.io/pause-reconcile") == "true"
        if paused or self._write_all(name_of(profile), name_of(pool), made):
            self._status(profile, *self._fault(profile, pool))

    def _write_all(self, name, pool, made):
        """True once nothing is left. From 4.22 all but the Tuned waits for the pool's nodes, and so does the status."""
        steps = {TUNED: "nto.tuned", MACHINE_CONFIG: "nto.machine_config", KUBELET_CONFIG: "nto.kubelet_config"}
        for kind in outdated(self.guest, made):
            if kind is not TUNED and self.cluster.release >= HOLDS_BACK_FROM:
                tuned = self.guest.current(TUNED, made[TUNED])
                ready = self.cluster.bootcmdline_ready.get(pool, "").split(",")
                if f"{name_of(tuned)}:{tuned['metadata']['generation']}" not in ready:
                    return False
            if kind in steps and not self.due(steps[kind], name):
                return False
            if kind is TUNED:
                self.cluster.bootcmdline_ready.pop(pool, None)
            if live := self.guest.current(kind, made[kind]):
                self.guest.update(kind, live, difference(content(live), content(made[kind])))
            else:
                self.guest.create(kind, made[kind])
        return True

    def _fault(self, profile, pool):
        kubelet = self.guest.get(KUBELET_CONFIG, f"performance-{name_of(profile)}")
        last = dig(kubelet, "status", "conditions", default=[{}])[-1]
        if last.get("type") == "Failure":
            return "KubeletConfig failure", last["message"]
        said = [condition(pool, kind) for kind in ("NodeDegraded", "RenderDegraded") if holds(pool, kind)]
        parts = [(key.title(), each[key]) for each in said for key in ("reason", "message") if each.get(key)]
        if parts:
            return "MCPDegraded", "".join(f"Machine config pool {name_of(pool)} Degraded {k}: {v}.\n" for k, v in parts)
        nodes = self.guest.list(NODE, labels=profile["spec"]["nodeSelector"])
        reports = (self.guest.get(TUNED_PROFILE, name_of(node), names.TUNING_NAMESPACE) for node in nodes)
        message = "".join(map(degradation, reports))
        return ("TunedProfileDegraded", message) if message else (None, None)

    def _status(self, profile, reason, message):
        """It has no observedGeneration, and Available says nothing of the nodes."""
        name, old = name_of(profile), condition(profile, "Degraded")
        if (old and (old.get("reason"), old.get("message")) == (reason, message)) or not self.due("nto.status", name):
            return
        conditions, beat = [], {"lastHeartbeatTime": timestamp(self.now())}
        for kind, value in (("Available", not reason), ("Upgradeable", not reason), ("Progressing", False)):
            conditions = with_condition(conditions, self.now(), kind, value, **beat)
        status = {
            "conditions": with_condition(
                conditions, self.now(), "Degraded", bool(reason), reason=reason, message=message, **beat
            ),
            "runtimeClass": f"performance-{name}",
            "tuned": f"{names.TUNING_NAMESPACE}/openshift-node-performance-{name}",
        }
        self.guest.set_status(PERFORMANCE_PROFILE, profile, status)
