"""The kinds of object that the collection reads and writes. Naming them here saves a discovery call for each."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import quote


def group_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool = True

    def path(self, name: str | None = None, namespace: str | None = None) -> str:
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        item = f"/{quote(name, safe='')}" if name else ""
        return f"{group_path(self.api_version)}{scope}/{self.plural}{item}"


CONFIG_MAP = Resource("v1", "ConfigMap", "configmaps")
EVENT = Resource("v1", "Event", "events")
LIMIT_RANGE = Resource("v1", "LimitRange", "limitranges")
NAMESPACE = Resource("v1", "Namespace", "namespaces", namespaced=False)
NODE = Resource("v1", "Node", "nodes", namespaced=False)
POD = Resource("v1", "Pod", "pods")
RESOURCE_QUOTA = Resource("v1", "ResourceQuota", "resourcequotas")
SECRET = Resource("v1", "Secret", "secrets")
SERVICE_ACCOUNT = Resource("v1", "ServiceAccount", "serviceaccounts")
RUNTIME_CLASS = Resource("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", namespaced=False)
ATTACHMENT = Resource("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions")
HOSTED_CLUSTER = Resource("hypershift.openshift.io/v1beta1", "HostedCluster", "hostedclusters")
NODE_POOL = Resource("hypershift.openshift.io/v1beta1", "NodePool", "nodepools")
PERFORMANCE_PROFILE = Resource(
    "performance.openshift.io/v2", "PerformanceProfile", "performanceprofiles", namespaced=False
)

WORKER_LABEL = "node-role.kubernetes.io/worker"
RESOURCE_ANNOTATION = "k8s.v1.cni.cncf.io/resourceName"
TUNING_NAMESPACE = "openshift-cluster-node-tuning-operator"
