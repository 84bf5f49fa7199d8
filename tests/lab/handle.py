"""What tests, benchmarks and Molecule hold of a running lab."""

import contextlib
import json
import os
from unittest import mock

from . import cloud_launcher, cloud_state, faults, hosted, kube, kube_state, launcher, standalone
from .installing import LabError
from .layout import DEMO, Layout, without_credentials
from .request_log import RequestLog


class Lab:
    def __init__(self, layout=None):
        self.layout = layout or Layout()
        if not self.layout.is_running():
            raise LabError(f"no lab is running in {self.layout.dir}")
        description = self.layout.read()
        self.dir, self.parts = self.layout.dir, description["parts"]
        self.platform = self.layout.platform
        self.env = self.layout.environment()
        self.requests = RequestLog(self.layout.run)
        self.management = self.api("management") if "kube" in self.parts else None
        self.guest = self.api(DEMO) if "kube" in self.parts else None
        self._clouds = {}

    def _entries(self):
        description = self.layout.read()
        management = {"management": description["management"]} if description["management"] else {}
        return {**management, **description["guests"]}

    def _key(self, cluster):
        if cluster == "guest":
            return DEMO
        if cluster == "management":
            return self.layout.first_cluster
        return cluster if "/" in cluster else f"clusters/{cluster}"

    def api(self, cluster):
        """A client for "management", "guest", or a hosted cluster's "name" or "namespace/name"."""
        return kube.client(self._entries()[self._key(cluster)])

    def kubeconfig(self, cluster):
        return str(self.layout.kubeconfig(self._key(cluster)))

    def cloud(self, name="admin"):
        """An openstacksdk connection as "admin", "tenant" or "other"."""
        if name not in self._clouds:
            self._clouds[name] = cloud_launcher.connect(self.layout, name)
        return self._clouds[name]

    @contextlib.contextmanager
    def outage(self, cluster="management"):
        """The API server is down inside the block, and ready again after it."""
        key = self._key(cluster)
        try:
            with self.layout.processes.stopped(f"{self.layout.plane(key)}-api"):
                yield
        finally:
            kube.wait_for_api_server(self.layout, key, self._entries()[key])

    def restart(self, cluster="management"):
        with self.outage(cluster):
            pass

    def add_cluster(self, name):
        """Another hosted cluster in the same OpenStack project, with a control plane of its own. Returns its client."""
        key = self._key(name)
        if self.platform == "standalone":
            raise LabError("a standalone lab has no management cluster to host another")
        if key in self._entries():
            raise LabError(f"the lab already has {key}")
        try:
            launcher.finish_guest(self.layout, key, kube.start_api_server(self.layout, key))
        except BaseException:
            kube.stop(self.layout, key)
            raise
        if "sim" in self.parts:
            launcher.wait_for_simulators(self.layout)
        return self.api(key)

    def remove_cluster(self, name):
        """With its pools and their servers."""
        key = self._key(name)
        self.layout.update(
            guests={other: entry for other, entry in self.layout.read()["guests"].items() if other != key}
        )
        kube.stop(self.layout, key)
        machines = [
            each["metadata"]["name"] for each in self.management.list("Machine") if hosted.belongs_to(key, each)
        ]
        kube_state.purge(self.management, lambda _key, manifest: hosted.belongs_to(key, manifest))
        if "openstack" in self.parts:
            cloud_state.delete_machines(self.cloud(), machines)

    def snapshot(self, status=False):
        """{"where: Kind name": content} of the cloud and every cluster, without ids, times and versions."""
        found = {}
        for key in self._entries():
            objects = kube_state.read(self.api(key))
            found.update({f"{key}: {name}": kube_state.normalised(each, status) for name, each in objects.items()})
        cloud = cloud_state.read(self.cloud()) if "openstack" in self.parts else {}
        found.update({f"cloud: {name}": each for name, each in cloud_state.normalised(cloud).items()})
        if cloud and self.platform == "standalone":
            groups = standalone.server_groups(self.cloud())
            found.update({f"cloud: server_group {each['name']}": len(each["members"]) for each in groups})
        return cloud_state.with_names_for_ids(found, cloud)

    def _fresh(self, name):
        return json.loads((self.layout.run / f"{name}.fresh.json").read_text())

    def reset(self):
        """Back to the state after `up`. Only the simulators start again."""
        with self.layout.processes.stopped("sim") if "sim" in self.parts else contextlib.nullcontext():
            launcher.forget_simulation(self.layout)
            for key in self._entries().keys() - {"management", DEMO}:
                self.remove_cluster(key)
            for key in self._entries():
                kube_state.restore(self.api(key), self._fresh(self.layout.plane(key)))
            if "openstack" in self.parts:
                cloud_state.restore(self.cloud(), self._fresh("cloud"))
                if self.platform == "standalone":
                    standalone.delete_server_groups(self.cloud())
        if "sim" in self.parts:
            launcher.wait_for_simulators(self.layout)

    def faults(self, schedule=None, after_write=None):
        """A context manager: see faults.py."""
        return faults.interpose(self.layout, schedule, after_write)


@contextlib.contextmanager
def open_lab(parts=None, platform=None):
    """The lab that runs in $LAB_DIR, or else one that lasts for the block. os.environ points at it meanwhile.

    Without `platform`, a running lab of either platform will do, and a new one is hosted.
    """
    attach = os.environ.get("LAB_DIR") and Layout().is_running() and platform in (None, Layout().platform)
    parts = launcher.parse_parts(parts or os.environ.get("LAB_PARTS"))
    with contextlib.nullcontext(Layout()) if attach else launcher.temporary(parts, platform or "hosted") as layout:
        lab = Lab(layout)
        with mock.patch.dict(os.environ, {**without_credentials(os.environ), **lab.env}, clear=True):
            yield lab
