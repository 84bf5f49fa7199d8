"""The untuned worker pool that `hcp create cluster` makes, so that operators have somewhere to run."""

from ... import names
from ...engine import Controller
from ...kinds import NODE_POOL, POD, TUNED_PROFILE
from ...objects import condition, dig
from ...readiness import report
from ...samples import node_pool
from ...truth import shortfall


class DefaultPool(Controller):
    in_memory = False

    def start(self):
        self._made = self._ready = False
        report(self.cluster, False)

    def reconcile(self):
        cluster = self.cluster
        if self._ready or not cluster.hosted_cluster:
            return
        if not self._made and not self.management.get(NODE_POOL, cluster.name, cluster.namespace):
            image, platform = cluster.hosted_cluster["spec"]["release"]["image"], {"openstack": {"imageName": "rhcos"}}
            pool = node_pool(
                cluster.name, image, "m1.large", cluster.name, cluster.namespace, platform=platform, replicas=1
            )
            self.management.create(NODE_POOL, pool)
        self._made = True
        pool = self.management.get(NODE_POOL, cluster.name, cluster.namespace)
        pods = self.guest.list(POD, names.TUNING_NAMESPACE, names.TUNED_POD)
        self.guest.list(TUNED_PROFILE)  # to run again when TuneD reports
        rested = dig(condition(pool, "UpdatingConfig"), "status") == "False" and dig(pool, "status", "replicas")
        if rested and [dig(pod, "status", "phase") for pod in pods] == ["Running"]:
            self._ready = not shortfall(cluster, cluster.name, live=True)
        if self._ready:
            report(cluster, True)
