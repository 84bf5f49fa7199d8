"""One hosted cluster, as its controllers see it."""

import re
from collections import Counter

from .kinds import HOSTED_CLUSTER
from .objects import dig

DEFAULT_RELEASE = "4.21.0"


def version_of(image):
    """The version in a release image's tag."""
    match = re.search(r":(\d+\.\d+\.\d+)[^:/]*$", image)
    return match[1] if match else DEFAULT_RELEASE


def minor_of(version):
    return tuple(int(part) for part in version.split(".")[:2])


class Cluster:
    platform = "hosted"
    absent_groups = ("machine.openshift.io", "machineconfiguration.openshift.io")  # from the API in memory

    def __init__(self, engine, key, management, guest, cloud, lab_dir=None, settings=None):
        self.engine, self.management, self.guest, self.cloud = engine, management, guest, cloud
        self.namespace, self.name = key.split("/")
        self.control_plane = f"{self.namespace}-{self.name.replace('.', '-')}"
        self.lab_dir = lab_dir  # None in memory
        self.settings = settings or {}  # this guest's entry in lab.json
        self.counts = Counter()  # (what, pool): how often
        self.retired = False  # the guest was taken out of a lab that goes on
        self._nodes, self._deployments = {}, {}

    @property
    def hosted_cluster(self):
        return self.management.get(HOSTED_CLUSTER, self.name, self.namespace)

    @property
    def version(self):
        return version_of(dig(self.hosted_cluster, "spec", "release", "image", default=""))

    @property
    def release(self):
        """Such as (4, 21)."""
        return minor_of(self.version)

    def identity(self, node):
        """What sets a new Node apart on this platform, as a patch."""
        annotations = {
            "cluster.x-k8s.io/machine": node.name,
            "cluster.x-k8s.io/cluster-name": self.name,
            "cluster.x-k8s.io/cluster-namespace": self.control_plane,
        }
        return {"metadata": {"annotations": annotations}}

    @property
    def nodes(self):
        """{name: SimNode} of the machines that have booted. Reading it makes a controller run when they change."""
        self.engine.depend((self, "nodes"))
        return self._nodes

    def nodes_changed(self):
        self.engine.notify((self, "nodes"))

    @property
    def deployments(self):
        """{pool: Deployment}: Cluster API's side of each pool."""
        self.engine.depend((self, "deployments"))
        return self._deployments

    def deployments_changed(self):
        self.engine.notify((self, "deployments"))
