"""What a fresh cloud holds."""

from .cloud_config import SERVICES

# {cloud or account: (user, project)}. The simulators have a user of their own, which the request log leaves out.
ACCOUNTS = {
    "admin": ("admin", "admin"),
    "tenant": ("tenant", "tenant"),
    "other": ("other", "other"),
    "simulator": ("simulator", "tenant"),
}
COMPUTE_QUOTA = {"cores": 256, "ram": 524288, "instances": 40}
NETWORK_QUOTA = {"port": 200}
CATALOG_PATHS = {"keystone": "/v3", "nova": "/v2.1"}
_TYPES = dict(zip(SERVICES[1:], ("placement", "image", "network", "compute")))


def identities(admin, endpoints, passwords):
    keystone = admin.identity
    for name, kind in _TYPES.items():
        service = keystone.create_service(name=name, type=kind)
        for interface in ("public", "internal"):
            url = endpoints[name] + CATALOG_PATHS.get(name, "")
            keystone.create_endpoint(service_id=service.id, interface=interface, url=url, region_id="RegionOne")
    keystone.assign_project_role_to_user(admin.current_project_id, admin.current_user_id, keystone.find_role("service"))
    for user, project in list(ACCOUNTS.values())[1:]:
        keystone.assign_project_role_to_user(
            keystone.find_project(project) or keystone.create_project(name=project, domain_id="default"),
            keystone.create_user(name=user, password=passwords[user], domain_id="default"),
            keystone.find_role("member"),
        )


def resources(admin, tenant):
    admin.image.create_image("rhcos", data=bytes(4096), disk_format="raw", container_format="bare", visibility="public")
    admin.compute.create_flavor(name="m1.large", vcpus=4, ram=8192, disk=40)
    project = tenant.current_project_id
    admin.compute.put(f"/os-quota-sets/{project}", json={"quota_set": COMPUTE_QUOTA}, raise_exc=True)
    admin.network.put(f"/quotas/{project}", json={"quota": NETWORK_QUOTA}, raise_exc=True)
    machines = tenant.network.create_network(name="demo-machines")
    tenant.network.create_subnet(name="demo-machines", network_id=machines.id, ip_version=4, cidr="192.0.2.0/24")
    for connection in (admin, tenant):
        list(connection.network.security_groups())  # the first look creates the project's default group
