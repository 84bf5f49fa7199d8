"""The API kinds that simulators read and write. Declaring a Kind anywhere makes it known to the in-memory API."""

from dataclasses import dataclass

BY_PATH = {}


@dataclass(frozen=True, eq=False)
class Kind:
    api_version: str
    kind: str
    plural: str
    namespaced: bool = True
    has_status: bool = True  # status is a subresource

    def __post_init__(self):
        BY_PATH.setdefault((self.api_version, self.plural), self)

    @property
    def key(self):
        return self.api_version, self.plural

    def path(self, name=None, namespace=None):
        root = "/apis/" if "/" in self.api_version else "/api/"
        scope = f"/namespaces/{namespace}" if self.namespaced and namespace else ""
        return f"{root}{self.api_version}{scope}/{self.plural}" + (f"/{name}" if name else "")

    def new(self, name, namespace=None, labels=None, annotations=None, owner=None, finalizers=None, **body):
        metadata = {
            "name": name,
            "namespace": namespace,
            "labels": labels,
            "annotations": annotations,
            "finalizers": finalizers,
            "ownerReferences": owner and [owner_reference(owner)],
        }
        metadata = {key: value for key, value in metadata.items() if value}
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata, **body}


def owner_reference(owner):
    metadata = owner["metadata"]
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"]}


NAMESPACE = Kind("v1", "Namespace", "namespaces", namespaced=False)
NODE = Kind("v1", "Node", "nodes", namespaced=False)
POD = Kind("v1", "Pod", "pods")
EVENT = Kind("v1", "Event", "events", has_status=False)
CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps", has_status=False)
SECRET = Kind("v1", "Secret", "secrets", has_status=False)
SERVICE_ACCOUNT = Kind("v1", "ServiceAccount", "serviceaccounts", has_status=False)
DEPLOYMENT = Kind("apps/v1", "Deployment", "deployments")
DAEMON_SET = Kind("apps/v1", "DaemonSet", "daemonsets")
RUNTIME_CLASS = Kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", namespaced=False, has_status=False)
DISRUPTION_BUDGET = Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)
HOSTED_CLUSTER = Kind("hypershift.openshift.io/v1beta1", "HostedCluster", "hostedclusters")
NODE_POOL = Kind("hypershift.openshift.io/v1beta1", "NodePool", "nodepools")
MACHINE = Kind("cluster.x-k8s.io/v1beta1", "Machine", "machines")
OPENSTACK_SERVER = Kind("infrastructure.cluster.x-k8s.io/v1alpha1", "OpenStackServer", "openstackservers")
TUNED = Kind("tuned.openshift.io/v1", "Tuned", "tuneds")
TUNED_PROFILE = Kind("tuned.openshift.io/v1", "Profile", "profiles")

# A standalone cluster's. MACHINE above is Cluster API's.
INFRASTRUCTURE = Kind("config.openshift.io/v1", "Infrastructure", "infrastructures", namespaced=False)
CLUSTER_VERSION = Kind("config.openshift.io/v1", "ClusterVersion", "clusterversions", namespaced=False)
CLUSTER_OPERATOR = Kind("config.openshift.io/v1", "ClusterOperator", "clusteroperators", namespaced=False)
MAPI_MACHINE = Kind("machine.openshift.io/v1beta1", "Machine", "machines")
MACHINE_SET = Kind("machine.openshift.io/v1beta1", "MachineSet", "machinesets")
_MCO = "machineconfiguration.openshift.io/v1"
MACHINE_CONFIG = Kind(_MCO, "MachineConfig", "machineconfigs", namespaced=False, has_status=False)
MACHINE_CONFIG_POOL = Kind(_MCO, "MachineConfigPool", "machineconfigpools", namespaced=False)
KUBELET_CONFIG = Kind(_MCO, "KubeletConfig", "kubeletconfigs", namespaced=False)
RUNTIME_CONFIG = Kind(_MCO, "ContainerRuntimeConfig", "containerruntimeconfigs", namespaced=False)
PERFORMANCE_PROFILE = Kind("performance.openshift.io/v2", "PerformanceProfile", "performanceprofiles", namespaced=False)
