"""OLM's catalog operator: catalogs, Subscriptions and InstallPlans.

Paths are under pkg/controller/ in operator-framework/operator-lifecycle-manager.
"""

from .... import crds
from ...engine import Controller
from ...kinds import CRD, NAMESPACE
from ...objects import condition, deleting, dig, name_of, timestamp, with_condition
from ...olm import (
    CATALOG_SOURCE,
    CHANNELS,
    CSV,
    INSTALL_MODES,
    INSTALL_PLAN,
    MARKETPLACE,
    OPERATOR_GROUP,
    PACKAGES,
    SUBSCRIPTION,
    marketplace,
    package_of,
)


class Catalogs(Controller):
    """Every catalog has every package. An image whose name holds `missing` never starts."""

    delays = {"olm.catalog": 0.3}  # noqa: RUF012

    def start(self):
        if self.cluster.lab_dir is None:
            for kind, manifest in marketplace():
                created = self.guest.create(kind, manifest)
                self.guest.set_status(kind, created, manifest.get("status", {}))

    def reconcile(self):
        for catalog in self.guest.list(CATALOG_SOURCE):
            image = catalog["spec"].get("image")
            up = not image or ("missing" not in image and self.due("olm.catalog", catalog["metadata"]["uid"], image))
            state = {"connectionState": {"lastObservedState": "READY" if up else "TRANSIENT_FAILURE"}}
            with self.isolated():
                self.guest.set_status(CATALOG_SOURCE, catalog, state)


class Subscriptions(Controller):
    """A Subscription's status has no observedGeneration, so it stays stale for a while after an edit."""

    delays = {"olm.resolve": 0.1}  # noqa: RUF012

    def reconcile(self):
        for subscription in self.guest.list(SUBSCRIPTION):
            metadata = subscription["metadata"]
            if self.due("olm.resolve", metadata["uid"], metadata["generation"]):
                with self.isolated():
                    self._report(subscription, *self._resolve(subscription))

    def _report(self, subscription, status, conditions):
        old = subscription.get("status") or {}
        shown = [entry for entry in old.get("conditions", []) if entry["type"] in conditions]
        for kind, (reason, message) in conditions.items():
            shown = with_condition(shown, self.now(), kind, True, reason=reason, message=message)
        new = {**old, **status, "conditions": shown}
        if new != old:
            self.guest.set_status(SUBSCRIPTION, subscription, {**new, "lastUpdated": timestamp(self.now())})

    def _resolve(self, subscription):
        """Only a Subscription's status ties it to a CSV (registry/resolver/source_csvs.go, Snapshot).

        That names a CSV once it exists, healthy or not, and a deleted one is not installed again
        (operators/catalog/operator.go, ensureSubscriptionCSVState and nothingToUpdate).
        """
        spec, namespace = subscription["spec"], subscription["metadata"]["namespace"]
        package = PACKAGES.get(spec["name"])
        present = [name_of(csv) for csv in self.guest.list(CSV, namespace) if package and package_of(csv) is package]
        known = {dig(subscription, "status", key) for key in ("currentCSV", "installedCSV")}
        failure = self._failure(subscription, package, [] if known & set(present) else present)
        if failure:
            return {}, {"ResolutionFailed": failure}
        installed = max(present, default=None)
        status = {"installedCSV": installed} if installed else {}
        if installed is None:
            target = spec.get("startingCSV") or package.csvs[-1]
        elif installed == package.csvs[-1] or self.knob("olm_no_upgrade"):
            return {**status, "currentCSV": installed, "state": "AtLatestKnown"}, {}
        else:
            target = package.csvs[package.csvs.index(installed) + 1]
        if self.knob("olm_condition"):
            kind, reason, message = self.knob("olm_condition")
            return status, {kind: (reason, message)}
        plan = self._plan(subscription, target)
        reference = {"apiVersion": plan["apiVersion"], "kind": plan["kind"], "name": name_of(plan)}
        status.update(currentCSV=target, state="UpgradePending", installPlanRef={**reference, "namespace": namespace})
        return status, {"InstallPlanPending": (dig(plan, "status", "phase", default="Planning"), None)}

    def _failure(self, subscription, package, orphans):
        spec = subscription["spec"]
        visible = spec["sourceNamespace"] in (MARKETPLACE, subscription["metadata"]["namespace"])
        catalog = visible and self.guest.get(CATALOG_SOURCE, spec["source"], spec["sourceNamespace"])
        asked = f"referenced by subscription {name_of(subscription)}"
        if catalog and dig(catalog, "status", "connectionState", "lastObservedState") != "READY":
            return "ErrorPreventedResolution", f"error using catalogsource {spec['source']}: connection refused"
        if not catalog:
            why = f"no operators found from catalog {spec['source']} in namespace {spec['sourceNamespace']} {asked}"
        elif package is None:
            why = f"no operators found in package {spec['name']} in the catalog {asked}"
        elif spec.get("channel", CHANNELS[0]) not in CHANNELS:
            why = f"no operators found in channel {spec['channel']} of package {spec['name']} in the catalog {asked}"
        elif spec.get("startingCSV") not in (None, *package.csvs):
            why = f"no operators found with name {spec['startingCSV']} in the catalog {asked}"
        elif orphans:  # registry/resolver/variable_types.go
            why = f"clusterserviceversion {orphans[0]} exists and is not referenced by a subscription"
        else:
            return None
        return "ConstraintsNotSatisfiable", f"constraints not satisfiable: {why}"

    def _plan(self, subscription, target):
        """One manual Subscription makes every plan in its namespace manual."""
        namespace = subscription["metadata"]["namespace"]
        name = f"install-{subscription['metadata']['uid'][:8]}-{target.rpartition('-')[2]}"
        manual = any(
            it["spec"].get("installPlanApproval") == "Manual" for it in self.guest.list(SUBSCRIPTION, namespace)
        )
        spec = {
            "approval": "Manual" if manual else "Automatic",
            "approved": not manual,
            "clusterServiceVersionNames": [target],
        }
        plan = INSTALL_PLAN.new(name, namespace, owner=subscription, spec=spec)
        return self.guest.current(INSTALL_PLAN, plan) or self.guest.create(INSTALL_PLAN, plan)


class InstallPlans(Controller):
    """An approved plan makes the operator's CRDs and its CSV (operators/catalog/operator.go). The CRDs stay."""

    delays = {"olm.unpack": 0.1}  # noqa: RUF012

    def reconcile(self):
        for plan in self.guest.list(INSTALL_PLAN):
            namespace = self.guest.get(NAMESPACE, plan["metadata"]["namespace"])
            if dig(plan, "status", "phase") != "Complete" and not (namespace and deleting(namespace)):
                with self.isolated():
                    self.guest.set_status(INSTALL_PLAN, plan, {"catalogSources": [], "phase": self._advance(plan)})

    def _advance(self, plan):
        namespace = plan["metadata"]["namespace"]
        if not plan["spec"]["approved"]:
            return "RequiresApproval"
        if len(self.guest.list(OPERATOR_GROUP, namespace)) != 1 or not self.due("olm.unpack", plan["metadata"]["uid"]):
            return "Installing"
        for name in plan["spec"]["clusterServiceVersionNames"]:
            package = package_of({"metadata": {"name": name}})
            if not self._crds_are_served(package):
                return "Installing"
            spec = {
                "displayName": package.name,
                "version": name.partition(".v")[2],
                "install": {"strategy": "deployment"},
                "installModes": [{"type": mode, "supported": supported} for mode, supported in INSTALL_MODES.items()],
                "customresourcedefinitions": {"owned": package.owned},
            }
            self.guest.ensure(
                CSV, CSV.new(name, namespace, {f"operators.coreos.com/{package.name}.{namespace}"[:84]: ""}, spec=spec)
            )
        return "Complete"

    def _crds_are_served(self, package):
        if self.cluster.lab_dir is None:
            return True
        stored = [
            self.guest.current(CRD, crd) or self.guest.create(CRD, crd) for crd in crds.manifests(package.crd_set)
        ]
        return all(dig(condition(crd, "Established"), "status") == "True" for crd in stored)
