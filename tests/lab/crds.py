"""The custom kinds of the lab's clusters: upstream's CRDs where ../shared/crds has them, else small ones of our own."""

import copy
import functools
import os
import time
from pathlib import PurePath
from typing import NamedTuple

import yaml

from .installing import CHECKOUT, LabError

UPSTREAM = CHECKOUT and CHECKOUT.parent / "shared" / "crds"


class Custom(NamedTuple):
    api_version: str
    kind: str
    plural: str
    scope: str = "Namespaced"
    status: bool = True
    upstream: bool = True  # ../shared/crds has it
    folder: str = ""  # the one below ../shared/crds that does

    @property
    def name(self):
        return f"{self.plural}.{self.api_version.split('/')[0]}"

    @property
    def source(self):
        return PurePath(self.folder, self.name)


_HYPERSHIFT = "hypershift.openshift.io/v1beta1"
_OLM = "operators.coreos.com/v1alpha1"
_SRIOV = "sriovnetwork.openshift.io/v1"
_CONFIG = "config.openshift.io/v1"
_MACHINE_API = "machine.openshift.io/v1beta1"
_MCO = "machineconfiguration.openshift.io/v1"
_INFRASTRUCTURE = Custom(_CONFIG, "Infrastructure", "infrastructures", "Cluster", upstream=False)

# "sriov" and "override" are absent from a guest until OLM installs their operator.
SETS = {
    "management": (
        Custom(_HYPERSHIFT, "HostedCluster", "hostedclusters"),
        Custom(_HYPERSHIFT, "NodePool", "nodepools"),
        Custom("cluster.x-k8s.io/v1beta1", "Machine", "machines", upstream=False),
        Custom("cluster.x-k8s.io/v1beta1", "MachineSet", "machinesets", upstream=False),
        Custom("cluster.x-k8s.io/v1beta1", "MachineDeployment", "machinedeployments", upstream=False),
        Custom("infrastructure.cluster.x-k8s.io/v1alpha1", "OpenStackServer", "openstackservers", upstream=False),
        _INFRASTRUCTURE,
    ),
    "guest": (
        Custom("tuned.openshift.io/v1", "Tuned", "tuneds"),
        Custom("tuned.openshift.io/v1", "Profile", "profiles"),
        Custom("performance.openshift.io/v2", "PerformanceProfile", "performanceprofiles", "Cluster"),
        Custom(_OLM, "CatalogSource", "catalogsources"),
        Custom(_OLM, "ClusterServiceVersion", "clusterserviceversions"),
        Custom(_OLM, "InstallPlan", "installplans"),
        Custom(_OLM, "Subscription", "subscriptions"),
        Custom("operators.coreos.com/v1", "OperatorGroup", "operatorgroups"),
        Custom("packages.operators.coreos.com/v1", "PackageManifest", "packagemanifests", status=False, upstream=False),
        Custom("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions", status=False),
        _INFRASTRUCTURE,
    ),
    # A standalone cluster gets these first, and then what it lacks of a guest's.
    "standalone": (
        Custom(_CONFIG, "Infrastructure", "infrastructures", "Cluster", folder="standalone"),
        Custom(_CONFIG, "ClusterVersion", "clusterversions", "Cluster", folder="standalone"),
        Custom(_CONFIG, "ClusterOperator", "clusteroperators", "Cluster", upstream=False),
        Custom(_MACHINE_API, "Machine", "machines", folder="standalone"),
        Custom(_MACHINE_API, "MachineSet", "machinesets", folder="standalone"),
        Custom(_MCO, "ContainerRuntimeConfig", "containerruntimeconfigs", "Cluster", folder="standalone"),
        Custom(_MCO, "KubeletConfig", "kubeletconfigs", "Cluster", folder="standalone"),
        Custom(_MCO, "MachineConfig", "machineconfigs", "Cluster", status=False, folder="standalone"),
        Custom(_MCO, "MachineConfigPool", "machineconfigpools", "Cluster", folder="standalone"),
    ),
    "sriov": (
        Custom(_SRIOV, "SriovNetwork", "sriovnetworks"),
        Custom(_SRIOV, "SriovNetworkNodePolicy", "sriovnetworknodepolicies"),
        Custom(_SRIOV, "SriovNetworkNodeState", "sriovnetworknodestates"),
        Custom(_SRIOV, "SriovNetworkPoolConfig", "sriovnetworkpoolconfigs"),
        Custom(_SRIOV, "SriovOperatorConfig", "sriovoperatorconfigs"),
    ),
    "override": (
        Custom(
            "operator.autoscaling.openshift.io/v1", "ClusterResourceOverride", "clusterresourceoverrides", "Cluster"
        ),
    ),
}


def own(custom):
    """A CRD that stores whatever it is given."""
    group, version = custom.api_version.split("/")
    subresources = {"status": {}} if custom.status else {}
    if custom.kind == "NodePool" or (custom.api_version, custom.kind) == (_MACHINE_API, "MachineSet"):
        subresources["scale"] = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": custom.name},
        "spec": {
            "group": group,
            "scope": custom.scope,
            "names": {"kind": custom.kind, "plural": custom.plural},
            "versions": [
                {"name": version, "served": True, "storage": True, "subresources": subresources, "schema": schema}
            ],
        },
    }


@functools.cache
def _upstream(source):
    name = source.name
    for path in sorted((UPSTREAM / source.parent).glob("*.yaml")):
        text = path.read_text()
        if f"name: {name}\n" in text:
            for crd in yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
                if crd and crd["metadata"]["name"] == name:
                    crd["spec"].pop("conversion", None)  # its webhook does not run here
                    return {**{key: crd[key] for key in ("apiVersion", "kind", "spec")}, "metadata": {"name": name}}
    return None


def manifests(which):
    """The CRDs of one of SETS."""
    if not UPSTREAM:  # an installed lab, in a user's CI too
        return [own(custom) for custom in SETS[which]]
    lacking = [custom.name for custom in SETS[which] if custom.upstream and not _upstream(custom.source)]
    if lacking and os.environ.get("CI") == "true":
        raise LabError(f"../shared/crds lacks {', '.join(lacking)}, and CI requires upstream's CRDs")
    return [copy.deepcopy(_upstream(custom.source)) or own(custom) for custom in SETS[which]]


def install(api, which):
    """Installs one of SETS through an api.Api, and returns once its kinds are served."""
    for crd in manifests(which):
        if not api.get("CustomResourceDefinition", crd["metadata"]["name"]):
            api.create(crd)
    deadline = time.monotonic() + 120
    while missing := {custom.name for custom in SETS[which]} - {kind.full_name for kind in api.kinds()}:
        if time.monotonic() > deadline:
            raise LabError(f"{api.server} does not serve {', '.join(sorted(missing))}")
        time.sleep(0.1)
