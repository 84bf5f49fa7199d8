"""OLM's own operator: takes a CSV through its phases, and runs its Deployment.

Paths are under pkg/controller/operators/olm/ in operator-framework/operator-lifecycle-manager.
"""

from ...engine import Controller
from ...kinds import DEPLOYMENT, NODE, POD
from ...objects import deleting, dig, labels_of, name_of, with_condition
from ...olm import CSV, OPERATOR_GROUP, SUBSCRIPTION, master_tolerations, package_of, repels


class ServiceVersions(Controller):
    delays = {"olm.requirements": 0.1, "olm.install_check": 300, "olm.reinstall": 5}  # noqa: RUF012

    def reconcile(self):
        for csv in self.guest.list(CSV):
            if package_of(csv) and not deleting(csv):
                with self.isolated():
                    status = self._advance(csv)
                    if status:
                        self.guest.set_status(CSV, csv, dict(zip(("phase", "reason", "message"), status)))

    def _advance(self, csv):
        """operator.go, operatorGroupForCSV and transitionCSVState."""
        namespace, uid, package = csv["metadata"]["namespace"], csv["metadata"]["uid"], package_of(csv)
        newest = max((each for each in self.guest.list(CSV, namespace) if package_of(each) is package), key=name_of)
        if name_of(newest) != name_of(csv):
            if dig(newest, "status", "phase") == "Succeeded":
                return self.guest.remove(CSV, csv)
            return "Replacing", "BeingReplaced", f"being replaced by csv: {name_of(newest)}"
        groups = self.guest.list(OPERATOR_GROUP, namespace)
        if len(groups) != 1:
            reason = "TooManyOperatorGroups" if groups else "NoOperatorGroup"
            return "Failed", reason, f"csv in a namespace with {len(groups)} operatorgroups"
        if len(dig(groups[0], "spec", "targetNamespaces", default=())) != 1:
            return "Failed", "UnsupportedOperatorGroup", "AllNamespaces InstallModeType not supported"
        if not self.due("olm.requirements", uid):
            return "Pending", "RequirementsUnknown", "requirements not yet checked"
        if self._run(csv, package):
            return "Succeeded", "InstallSucceeded", "install strategy completed with no errors"
        if dig(csv, "status", "reason") == "InstallCheckFailed":
            return ("Pending", "NeedsReinstall", "installing again") if self.due("olm.reinstall", uid) else None
        if self.due("olm.install_check", uid):
            return "Failed", "InstallCheckFailed", "install timeout"
        return "Installing", "InstallWaiting", f"waiting for deployment {package.deployment} to become ready"

    def _run(self, csv, package):
        """Whether the operator's pod is up.

        The selector of the Subscription whose status names the CSV replaces the bundle's (overrides/config.go and
        overrides/inject/inject.go). So on a hosted cluster the SR-IOV operator stops when its Subscription is deleted.
        """
        namespace = csv["metadata"]["namespace"]
        configs = (
            it["spec"].get("config")
            for it in self.guest.list(SUBSCRIPTION, namespace)
            if dig(it, "status", "installedCSV") == name_of(csv)
        )
        config = next(configs, None) or {}
        own = master_tolerations(self.cluster) if package.node_selector else []
        pod = {
            "containers": [{"name": "operator", "image": f"registry.invalid/{name_of(csv).replace('.v', ':')}"}],
            "nodeSelector": config.get("nodeSelector") or package.node_selector,
            "tolerations": own + (config.get("tolerations") or []),
            "terminationGracePeriodSeconds": 0,
        }
        if self.cluster.lab_dir is None:
            return self._schedule(csv, package, pod)
        labels = {"name": package.deployment}
        spec = {
            "selector": {"matchLabels": labels},
            "strategy": {"type": "Recreate"},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        }
        wanted = DEPLOYMENT.new(package.deployment, namespace, annotations={"lab/pod": repr(pod)}, owner=csv, spec=spec)
        live = self.guest.current(DEPLOYMENT, wanted)
        if live is None:
            live = self.guest.create(DEPLOYMENT, wanted)
        elif live["metadata"]["annotations"]["lab/pod"] != repr(pod):
            dropped = dict.fromkeys(dig(live, "spec", "template", "spec", "nodeSelector", default=()))
            pod["nodeSelector"] = {**dropped, **pod["nodeSelector"]}
            live = self.guest.update(DEPLOYMENT, live, wanted)
        status = live.get("status", {})
        return status.get("observedGeneration") == live["metadata"]["generation"] and status.get("availableReplicas")

    def _schedule(self, csv, package, pod):
        """A World has no scheduler: the pod is stored only while no node would take it."""
        nodes = self.guest.list(NODE)
        running = dig(csv, "status", "phase") == "Succeeded"
        selected = [node for node in nodes if pod["nodeSelector"].items() <= labels_of(node).items()]
        fitting = [node for node in selected if not repels(node, pod["tolerations"], running)]
        manifest = POD.new(f"{package.deployment}-0", csv["metadata"]["namespace"], owner=csv, spec=pod)
        if fitting:
            self.guest.remove(POD, self.guest.current(POD, manifest))
            return True
        live = self.guest.ensure(POD, manifest)
        why = "had untolerated taint(s)" if selected else "didn't match Pod's node affinity/selector"
        message = f"0/{len(nodes)} nodes are available: {len(nodes)} node(s) {why}."
        conditions = dig(live, "status", "conditions", default=[])
        conditions = with_condition(
            conditions, self.now(), "PodScheduled", False, reason="Unschedulable", message=message
        )
        self.guest.set_status(POD, live, {"phase": "Pending", "conditions": conditions})
        return False
