"""Gives the lab's standalone cluster its masters, and says when they and the installer's workers have come to rest."""

from ... import names
from ...engine import Controller
from ...kinds import MACHINE_CONFIG_POOL, MACHINE_SET, POD, TUNED_PROFILE
from ...objects import dig, holds, name_of
from ...readiness import report
from ...standalone.install import masters
from ...standalone.truth import shortfall


class Installation(Controller):
    in_memory = False

    def start(self):
        self._ready = False
        report(self.cluster, False)
        for host in masters():
            self.cluster.add_host(host)

    def reconcile(self):
        if self._ready:
            return
        count, pools = len(self.cluster.nodes), self.guest.list(MACHINE_CONFIG_POOL)
        pods = self.guest.list(POD, names.TUNING_NAMESPACE, names.TUNED_POD)
        workers = sum(dig(each, "status", "readyReplicas", default=0) for each in self.guest.list(MACHINE_SET))
        counts = {
            sum(dig(pod, "status", "phase") == "Running" for pod in pods),
            sum(holds(profile, "Applied") for profile in self.guest.list(TUNED_PROFILE)),
            sum(dig(pool, "status", "readyMachineCount", default=0) for pool in pools),
            workers + len(self.cluster.hosts),
        }
        if counts == {count} and not any(shortfall(self.cluster, name_of(pool), live=True) for pool in pools):
            self._ready = True
            report(self.cluster, True)
