"""OLM's kinds, the packages in the lab's catalogs, and how an operator's simulator learns that it is running.

A package's selector and install modes are those of the ClusterServiceVersion in manifests/stable/ of
openshift/sriov-network-operator and of openshift/cluster-resource-override-admission-operator.
"""

from typing import NamedTuple

from .. import crds
from .kinds import NAMESPACE, Kind
from .objects import dig, name_of

CATALOG_SOURCE = Kind("operators.coreos.com/v1alpha1", "CatalogSource", "catalogsources")
CSV = Kind("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "clusterserviceversions")
INSTALL_PLAN = Kind("operators.coreos.com/v1alpha1", "InstallPlan", "installplans")
OPERATOR_GROUP = Kind("operators.coreos.com/v1", "OperatorGroup", "operatorgroups")
PACKAGE_MANIFEST = Kind("packages.operators.coreos.com/v1", "PackageManifest", "packagemanifests", has_status=False)
SUBSCRIPTION = Kind("operators.coreos.com/v1alpha1", "Subscription", "subscriptions")

MARKETPLACE = "openshift-marketplace"
INSTALL_MODES = {"OwnNamespace": True, "SingleNamespace": True, "MultiNamespace": False, "AllNamespaces": False}
CHANNELS = ("stable", "candidate")
VERSIONS = ("4.20.0-202601150000", "4.20.0-202603010000")  # each replaces the one before


class Package(NamedTuple):
    name: str
    deployment: str
    crd_set: str
    node_selector: dict

    @property
    def csvs(self):
        return [f"{self.deployment}.v{version}" for version in VERSIONS]

    @property
    def owned(self):
        return [
            {"name": custom.name, "kind": custom.kind, "version": custom.api_version.partition("/")[2]}
            for custom in crds.SETS[self.crd_set]
        ]


PACKAGES = {
    package.name: package
    for package in (
        Package("sriov-network-operator", "sriov-network-operator", "sriov", {"node-role.kubernetes.io/master": ""}),
        Package("clusterresourceoverride", "clusterresourceoverride-operator", "override", {}),
    )
}


def package_of(csv):
    return next((package for package in PACKAGES.values() if name_of(csv) in package.csvs), None)


def running_in(guest, package):
    """The namespace in which the package's operator runs, or None. An operator's simulator starts with this."""
    for csv in guest.list(CSV):
        if package_of(csv) is PACKAGES[package] and dig(csv, "status", "phase") in ("Succeeded", "Replacing"):
            return csv["metadata"]["namespace"]
    return None


def master_tolerations(cluster):
    """The SR-IOV operator and its webhook run on the masters, which only a standalone cluster has.

    openshift/sriov-network-operator: the ClusterServiceVersion in manifests/stable.
    """
    toleration = {"key": "node-role.kubernetes.io/master", "operator": "Exists", "effect": "NoSchedule"}
    return [toleration] if cluster.platform == "standalone" else []


def repels(node, tolerations, running=False):
    """Whether a taint keeps a pod off the node. Only NoExecute removes one that is running."""
    return any(
        taint["effect"] in (("NoExecute",) if running else ("NoExecute", "NoSchedule"))
        and not any(toleration.get("key") in (None, taint["key"]) for toleration in tolerations)
        for taint in dig(node, "spec", "taints", default=())
    )


def marketplace():
    """(kind, manifest) for what a new guest has. The catalog runs in the management cluster, so it has an address."""
    address = {"sourceType": "grpc", "address": "redhat-operators:50051"}
    ready = {"connectionState": {"lastObservedState": "READY"}}
    yield NAMESPACE, NAMESPACE.new(MARKETPLACE)
    yield CATALOG_SOURCE, CATALOG_SOURCE.new("redhat-operators", MARKETPLACE, spec=address, status=ready)
    for package in PACKAGES.values():
        entries = [{"name": name, "version": version} for name, version in zip(package.csvs, VERSIONS)]
        channels = [{"name": name, "currentCSV": package.csvs[-1], "entries": entries[::-1]} for name in CHANNELS]
        labels = {"catalog": "redhat-operators", "catalog-namespace": MARKETPLACE}
        yield PACKAGE_MANIFEST, PACKAGE_MANIFEST.new(package.name, MARKETPLACE, labels, status={"channels": channels})
