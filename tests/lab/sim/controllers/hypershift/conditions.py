"""A NodePool's conditions. Each keeps the generation of the last pass that reached it.

Follows openshift/hypershift, hypershift-operator/controllers/nodepool/: conditions.go, whose message names each
machine that is not ready, and SetPerformanceProfileConditions in nto.go.
"""

from ...formats import documents
from ...objects import dig, with_condition

AS_EXPECTED = "AsExpected"
_PROFILE = "performance.operator.openshift.io/"


class Conditions:
    def __init__(self, pool, now):
        self._pool, self._now, self._generation = pool, now, pool["metadata"]["generation"]
        self._by_type = {entry["type"]: entry for entry in dig(pool, "status", "conditions", default=())}

    def all(self):
        return list(self._by_type.values())

    def holds(self, kind):
        return dig(self._by_type, kind, "status") == "True"

    def set(self, kind, status, message=None, reason=AS_EXPECTED):
        old = self._by_type.get(kind)
        fields = {"reason": reason or None, "message": message or None, "observedGeneration": self._generation}
        if not old or old["status"] != str(status) or any(old.get(key) != value for key, value in fields.items()):
            self._by_type[kind] = with_condition([old] if old else [], self._now, kind, status, **fields)[0]

    def invalid(self, kind, message):
        self.set(kind, False, str(message), "ValidationFailed")

    def updating(self, kind, is_updating, message, deployment):
        if not is_updating:
            self.set(kind, False)
        elif deployment and deployment.upgrade_failure:
            self.set(kind, False, deployment.upgrade_failure, "InplaceUpgradeFailed")
        else:
            self.set(kind, True, (deployment and deployment.upgrade_progress) or message)

    def ignition(self, deployment, payload, secret):
        missing = f'Secret "{secret}" not found'
        known = deployment and payload.hash in deployment.generated
        if not known:
            self.set("ValidGeneratedPayload", False, missing, "NotFound")
        elif deployment.generated[payload.hash] is None:
            self.set("ValidGeneratedPayload", "Unknown", "Unable to get status data from token secret", None)
        else:
            reason, message = deployment.generated[payload.hash]
            self.set("ValidGeneratedPayload", True if reason == AS_EXPECTED else "", message, reason)
        if deployment and deployment.in_place and self.holds("ReachedIgnitionEndpoint"):
            return
        if not known:
            self.set("ReachedIgnitionEndpoint", False, missing, "NotFound")
        else:
            reached = payload.hash in deployment.reached
            self.set("ReachedIgnitionEndpoint", reached, None, AS_EXPECTED if reached else "ignitionNotReached")

    def machines(self, machines):
        self._aggregate("AllMachinesReady", "ready", [(each.name, each.readiness) for each in machines])
        self._aggregate("AllNodesHealthy", "healthy", [(each.name, each.health) for each in machines])

    def _aggregate(self, kind, adjective, states):
        faults = sorted((fault[0], name, fault[1]) for name, fault in states if fault)
        if not states and self._pool["spec"].get("replicas") == 0:
            self.set(kind, False, "NodePool set to no replicas")
        elif not states:
            self.set(kind, False, "No Machines are created", "NotFound")
        elif not faults:
            self.set(kind, True, "All is well")
        else:
            lines = [f"Machine {name}: {reason}" + (f": {text}" if text else "") for reason, name, text in faults[:20]]
            message = "\n".join([f"{len(faults)} of {len(states)} machines are not {adjective}", *lines, ""])
            self.set(kind, False, message, ",".join(sorted({fault[0] for fault in faults})))

    def copy_profile_status(self, status_maps):
        """Once for each generation of the pool, whichever profile the status is about."""
        for status_map in status_maps:
            for entry in documents(status_map["data"]["status"])[0]["conditions"]:
                kind = _PROFILE + entry["type"]
                if dig(self._by_type, kind, "observedGeneration") != self._generation:
                    self.set(kind, entry["status"], entry.get("message"), entry.get("reason"))

    def drop_profile_status(self):
        self._by_type = {kind: entry for kind, entry in self._by_type.items() if not kind.startswith(_PROFILE)}
