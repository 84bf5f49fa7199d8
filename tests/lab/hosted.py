"""What HyperShift leaves behind once it has made a hosted cluster on OpenStack."""

import base64
import json

import yaml

from . import crds, kube
from .sim.olm import CATALOG_SOURCE, marketplace

RELEASE = "4.20.0"
_IMAGE = f"registry.invalid/ocp-release:{RELEASE}-x86_64"
_SINCE = "2026-01-01T00:00:00Z"


def _namespace(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def _secret(name, namespace, key, text):
    data = {key: base64.b64encode(text.encode()).decode()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "data": data}


def kubeconfig_secret(layout, key, server):
    namespace, name = key.split("/")
    return _secret(f"{name}-admin-kubeconfig", namespace, "kubeconfig", yaml.safe_dump(kube.kubeconfig(layout, server)))


def create_with_status(api, manifest):
    api.apply({part: value for part, value in manifest.items() if part != "status"})
    metadata = manifest["metadata"]
    api.patch(manifest["kind"], metadata["name"], {"status": manifest["status"]}, metadata.get("namespace"), "status")


def _infrastructure(name, topology):
    return {
        "apiVersion": "config.openshift.io/v1",
        "kind": "Infrastructure",
        "metadata": {"name": "cluster"},
        "spec": {"platformSpec": {"type": "OpenStack"}},
        "status": {
            "infrastructureName": f"{name}-x7k2p",
            "controlPlaneTopology": topology,
            "infrastructureTopology": "HighlyAvailable",
            "platformStatus": {"type": "OpenStack"},
        },
    }


def _hosted_cluster(namespace, name):
    published = {"APIServer": "LoadBalancer", "OAuthServer": "Route", "Konnectivity": "Route", "Ignition": "Route"}
    release = {"version": RELEASE, "image": _IMAGE}
    installed = {**release, "state": "Completed", "startedTime": _SINCE, "completionTime": _SINCE, "verified": False}
    available = {"type": "Available", "status": "True", "reason": "AsExpected", "observedGeneration": 1}
    return {
        "apiVersion": "hypershift.openshift.io/v1beta1",
        "kind": "HostedCluster",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "infraID": f"{name}-x7k2p",
            "release": {"image": _IMAGE},
            "pullSecret": {"name": f"{name}-pull-secret"},
            "platform": {
                "type": "OpenStack",
                "openstack": {"identityRef": {"name": f"{name}-cloud-credentials", "cloudName": "openstack"}},
            },
            "services": [
                {"service": service, "servicePublishingStrategy": {"type": how}} for service, how in published.items()
            ],
        },
        "status": {
            "kubeconfig": {"name": f"{name}-admin-kubeconfig"},
            "version": {"desired": release, "history": [installed], "availableUpdates": [], "observedGeneration": 1},
            "conditions": [{**available, "message": "The hosted cluster is available", "lastTransitionTime": _SINCE}],
        },
    }


def furnish_management(api):
    crds.install(api, "management")
    create_with_status(api, _infrastructure("management", "HighlyAvailable"))


def furnish_guest(api, key):
    crds.install(api, "guest")
    api.apply(_namespace("openshift-cluster-node-tuning-operator"))
    add_marketplace(api)
    create_with_status(api, _infrastructure(key.split("/")[1], "External"))


def add_marketplace(api):
    for kind, manifest in marketplace():
        if kind is CATALOG_SOURCE:
            create_with_status(api, manifest)
        else:
            api.create(manifest)


def register(layout, management, key, server):
    namespace, name = key.split("/")
    clouds = json.loads(layout.clouds_file.read_text())["clouds"]
    credentials = yaml.safe_dump({"clouds": {"openstack": clouds["tenant"]} if clouds else {}})
    for manifest in (
        _namespace(namespace),
        _namespace(_control_plane(key)),
        _secret(f"{name}-pull-secret", namespace, ".dockerconfigjson", '{"auths": {}}'),
        _secret(f"{name}-cloud-credentials", namespace, "clouds.yaml", credentials),
        kubeconfig_secret(layout, key, server),
    ):
        management.apply(manifest)
    create_with_status(management, _hosted_cluster(namespace, name))


def _control_plane(key):
    return key.replace("/", "-").replace(".", "-")


def belongs_to(key, manifest):
    """Whether an object of the management cluster goes when this hosted cluster does."""
    namespace, name = key.split("/")
    metadata = manifest["metadata"]
    if _control_plane(key) == (metadata["name"] if manifest["kind"] == "Namespace" else metadata.get("namespace")):
        return True
    own = {
        "HostedCluster": metadata["name"] == name,
        "NodePool": manifest.get("spec", {}).get("clusterName") == name,
        "Secret": metadata["name"]
        in [f"{name}-{end}" for end in ("pull-secret", "cloud-credentials", "admin-kubeconfig")],
    }
    return metadata.get("namespace") == namespace and own.get(manifest["kind"], False)
