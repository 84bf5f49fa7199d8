"""What a cluster holds of an operator's installation."""

from __future__ import annotations

from dataclasses import dataclass

from .._kube.client import Client
from .._model.objects import ANNOTATION_PREFIX, Object, annotations_of, is_ours, labels_of, name_of
from .._model.operators import Operator
from .._model.resources import NAMESPACE, Resource

CATALOG_SOURCE = Resource("operators.coreos.com/v1alpha1", "CatalogSource", "catalogsources")
CRD = Resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)
CSV = Resource("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "clusterserviceversions")
INSTALL_PLAN = Resource("operators.coreos.com/v1alpha1", "InstallPlan", "installplans")
OPERATOR_GROUP = Resource("operators.coreos.com/v1", "OperatorGroup", "operatorgroups")
PACKAGE_MANIFEST = Resource("packages.operators.coreos.com/v1", "PackageManifest", "packagemanifests")
SUBSCRIPTION = Resource("operators.coreos.com/v1alpha1", "Subscription", "subscriptions")

# Stored format: names the package on a ClusterServiceVersion whose Subscription, ours, is about to be deleted.
REMOVING = ANNOTATION_PREFIX + "removing"
# Beside it: the CRDs that came with that Subscription, separated by commas.
BROUGHT = ANNOTATION_PREFIX + "removing-crds"


def status_of(item: Object | None) -> Object:
    return (item or {}).get("status") or {}


@dataclass
class Installation:
    """`subscriptions` are the whole cluster's; `csvs` and `groups` are those of the operator's namespace."""

    operator: Operator
    namespace: Object | None
    groups: list[Object]
    subscriptions: list[Object]
    csvs: list[Object]
    catalog: Object | None

    @property
    def of_package(self) -> list[Object]:
        return [item for item in self.subscriptions if item["spec"]["name"] == self.operator.package]

    @property
    def subscription(self) -> Object | None:
        """The package's, or else the one that we made for it, whose spec somebody has given another package."""
        named = [item for item in self.subscriptions if is_ours(item) and name_of(item) == self.operator.package]
        here = (item for item in self.of_package + named if item["metadata"]["namespace"] == self.operator.namespace)
        return next(here, None)

    @property
    def own_group(self) -> Object | None:
        """The OperatorGroup that we made along with the package's Subscription."""
        return next((item for item in self.groups if is_ours(item) and name_of(item) == self.operator.package), None)

    @property
    def own_csvs(self) -> list[Object]:
        """The package's versions: two during an upgrade, and also one that has lost its Subscription."""
        status, package = status_of(self.subscription), self.operator.package
        label = "operators.coreos.com/" + f"{package}.{self.operator.namespace}"[:63].rstrip("-.")
        return [
            csv
            for csv in self.csvs
            if name_of(csv) in (status.get("installedCSV"), status.get("currentCSV"))
            or label in labels_of(csv)
            or annotations_of(csv).get(REMOVING) == package
        ]

    @property
    def csv(self) -> Object | None:
        """The version in service."""
        installed = status_of(self.subscription).get("installedCSV")
        if self.is_untied:
            return next((csv for csv in self.own_csvs if REMOVING not in annotations_of(csv)), None)
        return next((csv for csv in self.csvs if name_of(csv) == installed), None)

    @property
    def is_untied(self) -> bool:
        """Whether there is no Subscription whose status names a version."""
        return not any(status_of(self.subscription).get(key) for key in ("currentCSV", "installedCSV"))

    @property
    def running(self) -> bool:
        return status_of(self.csv).get("phase") == "Succeeded"

    @property
    def foreign(self) -> bool:
        """Whether somebody else installed the operator. Where the Subscription was deleted, our group tells."""
        return not is_ours(self.subscription) if self.subscription else bool(self.csv and not self.own_group)


def read_installation(client: Client, operator: Operator) -> Installation:
    return Installation(
        operator,
        client.get(NAMESPACE, operator.namespace),
        client.find(OPERATOR_GROUP, operator.namespace),
        client.find(SUBSCRIPTION),
        # OLM copies the CSV of each cluster-wide operator into every namespace.
        client.find(CSV, operator.namespace, labels="!olm.copiedFrom"),
        client.get(CATALOG_SOURCE, operator.catalog, operator.catalog_namespace),
    )


def unapproved_plan(client: Client, found: Installation) -> Object | None:
    """The InstallPlan that the Subscription waits on, if that needs an approval."""
    name = (status_of(found.subscription).get("installPlanRef") or {}).get("name")
    plan = client.get(INSTALL_PLAN, name, found.operator.namespace) if name else None
    return plan if plan and not plan["spec"].get("approved") else None
