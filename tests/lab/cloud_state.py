"""Reads everything that the cloud holds, for comparing it and for putting it back."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

from .installing import LabError

_NOVA = {"OpenStack-API-Version": "compute 2.61"}
# In the order in which they can be deleted. {kind: (service, path, query)}
_KINDS = {
    "server": ("compute", "/servers", "/detail?all_tenants=1"),
    "trunk": ("network", "/trunks", ""),
    "port": ("network", "/ports", ""),
    "subnet": ("network", "/subnets", ""),
    "rbac_policy": ("network", "/rbac-policies", ""),
    "network": ("network", "/networks", ""),
    "flavor": ("compute", "/flavors", "/detail?is_public=None"),
    "aggregate": ("compute", "/os-aggregates", ""),
    "image": ("image", "/images", "?limit=1000"),
    "project": ("identity", "/projects", ""),
}
_VOLATILE = {"id", "uuid", "links", "self", "file", "created_at", "updated_at", "revision_number", "standard_attr_id"}
# Of these, all else depends on where and when they were scheduled.
_KEPT = {
    "server": ("name", "status", "flavor", "image", "tenant_id"),
    "port": ("name", "network_id", "project_id", "binding:vnic_type", "port_security_enabled"),
}
_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


def _send(admin, service, method, path, body=None):
    response = getattr(admin, service).request(path, method, json=body, headers=dict(_NOVA), raise_exc=False)
    if response.status_code >= 400 and (method, response.status_code) != ("DELETE", 404):
        raise LabError(f"{method} {path} gave {response.status_code}: {response.text}")
    return response.json() if response.content else None


def _list(admin, kind):
    service, path, query = _KINDS[kind]
    items = _send(admin, service, "GET", path + query)["rbac_policies" if kind == "rbac_policy" else f"{kind}s"]
    for item in items:
        if kind == "flavor" and not item["os-flavor-access:is_public"]:
            access = _send(admin, service, "GET", f"{path}/{item['id']}/os-flavor-access")["flavor_access"]
            item["access"] = sorted(entry["tenant_id"] for entry in access)
        if kind == "project":
            item["compute_quota"] = _send(admin, "compute", "GET", f"/os-quota-sets/{item['id']}")["quota_set"]
            item["network_quota"] = _send(admin, "network", "GET", f"/quotas/{item['id']}")["quota"]
    return {str(item["id"]): item for item in items}


def read(admin):
    """{kind: {id: resource}}"""
    admin.authorize()
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(_KINDS, pool.map(lambda kind: _list(admin, kind), _KINDS)))


def normalised(state):
    """{"kind name": [resource, ...]}, a list because names need not be unique."""
    found = {}
    for kind, items in state.items():
        for item in items.values():
            content = {
                key: sorted(value) if key in ("tags", "hosts", "subnets") else value
                for key, value in item.items()
                if (key in _KEPT[kind] if kind in _KEPT else key not in _VOLATILE)
            }
            name = item.get("name") or item.get("object_id") or item.get("network_id")
            found.setdefault(f"{kind} {name}", []).append(content)
    named = with_names_for_ids(found, state)
    return {key: sorted(items, key=lambda item: json.dumps(item, sort_keys=True)) for key, items in named.items()}


def with_names_for_ids(value, state):
    """So that two runs which made the same things compare equal."""
    names = {id: f"<{kind} {item.get('name', '')}>" for kind, items in state.items() for id, item in items.items()}
    return json.loads(_ID.sub(lambda match: json.dumps(names.get(match[0], match[0]))[1:-1], json.dumps(value)))


def _server_ids(admin):
    """Without the details, for which Nova would ask Neutron."""
    return {each["id"] for each in _send(admin, "compute", "GET", "/servers?all_tenants=1")["servers"]}


def _delete(admin, kind, items):
    service, path, _query = _KINDS[kind]
    for id, item in items.items():
        for host in item["hosts"] if kind == "aggregate" else ():
            _send(admin, service, "POST", f"{path}/{id}/action", {"remove_host": {"host": host}})
        _send(admin, service, "DELETE", f"{path}/{id}")
    deadline = time.monotonic() + 300
    while kind == "server" and items and items.keys() & _server_ids(admin):
        if time.monotonic() > deadline:
            raise LabError("Nova does not delete its servers. Start a fresh lab")
        time.sleep(0.3)


def delete_machines(admin, names):
    """A simulated machine's server has its name, and its ports that name and a number."""
    _delete(admin, "server", {id: each for id, each in _list(admin, "server").items() if each["name"] in names})
    ports = _list(admin, "port")
    _delete(admin, "port", {id: each for id, each in ports.items() if each["name"].rpartition("-")[0] in names})


def _restore_settings(admin, fresh, present):
    for id, project in fresh["project"].items():
        now = present["project"][id]
        if now["compute_quota"] != project["compute_quota"]:
            limits = {key: value for key, value in project["compute_quota"].items() if key != "id"}
            _send(admin, "compute", "PUT", f"/os-quota-sets/{id}", {"quota_set": {**limits, "force": True}})
        if now["network_quota"] != project["network_quota"]:
            _send(admin, "network", "PUT", f"/quotas/{id}", {"quota": project["network_quota"]})
    for id in fresh["flavor"].keys() & present["flavor"].keys():
        for key in present["flavor"][id]["extra_specs"].keys() - fresh["flavor"][id]["extra_specs"].keys():
            _send(admin, "compute", "DELETE", f"/flavors/{id}/os-extra_specs/{key}")


def restore(admin, fresh):
    """Deletes what was added, and puts back quotas and extra specs. Any other change to `fresh` is an error."""
    present = read(admin)
    for kind in _KINDS:
        _delete(admin, kind, {id: item for id, item in present[kind].items() if id not in fresh[kind]})
    _restore_settings(admin, fresh, present)
    wanted = normalised(fresh)
    kept = {kind: {id: item for id, item in present[kind].items() if id in fresh[kind]} for kind in _KINDS}
    if normalised(kept) != wanted and (found := normalised(read(admin))) != wanted:
        changed = sorted(key for key in {*wanted, *found} if wanted.get(key) != found.get(key))
        raise LabError(f"cannot put back {', '.join(changed)}. Start a fresh lab")
