"""Makes a standalone cluster of an API server, and gives the cloud what its installer would have made."""

from . import cloud_launcher, cloud_state, crds, hosted
from .layout import write_json
from .sim.standalone import install

_GROUPS = "/os-server-groups"


def furnish(api):
    crds.install(api, "standalone")
    crds.install(api, "guest")
    hosted.add_marketplace(api)
    for _kind, manifest in install.manifests(hosted.RELEASE):
        if "status" in manifest:
            hosted.create_with_status(api, manifest)
        else:
            api.create(manifest)


def furnish_cloud(layout):
    admin = cloud_launcher.connect(layout, "admin")
    admin.compute.create_flavor(**install.WORKER_FLAVOR)
    cloud_launcher.connect(layout, "tenant").network.create_security_group(name=install.WORKER_GROUP)
    write_json(layout.run / "cloud.fresh.json", cloud_state.read(admin))


def server_groups(admin):
    """The machine API makes them, and never deletes one."""
    return admin.compute.get(f"{_GROUPS}?all_projects=True", raise_exc=True).json()["server_groups"]


def delete_server_groups(admin):
    for group in server_groups(admin):
        admin.compute.delete(f"{_GROUPS}/{group['id']}", raise_exc=True)
