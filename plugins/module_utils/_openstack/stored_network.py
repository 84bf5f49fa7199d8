"""A network as the administrator sees it, and the writes that can be planned on it."""

from __future__ import annotations

from functools import cached_property
from urllib.parse import quote

from .._core.plan import Plan
from .._model.objects import Object
from . import ownership
from .login import Login
from .ownership import Tags
from .writes import Tagger

# Neutron makes these ports for a subnet, and removes them with it.
_OWN_PORTS = ("network:dhcp", "network:distributed")


def segments(network: Object) -> set[tuple[str, int | None]]:
    """Each physical network and VLAN (None if flat). Empty for a tunnel, and for anybody but an administrator."""
    parts = network.get("segments") or [network]
    physical = [part for part in parts if part.get("provider:physical_network")]
    return {(part["provider:physical_network"], part.get("provider:segmentation_id")) for part in physical}


def segment_name(segment: tuple[str, int | None]) -> str:
    return f"VLAN {segment[1]} of {segment[0]}" if segment[1] else f"the flat segment of {segment[0]}"


def tags_of(network: Object, holder: str) -> Tags:
    return Tags(network.get("tags", ()), holder, ownership.tag_holder)


class StoredNetwork:
    """Read afresh for each plan. If `found` is empty, it looks like an empty network."""

    def __init__(self, admin: Login, name: str, found: Object, holder: str, plan: Plan) -> None:
        self.admin, self.found, self.plan, self.target = admin, found, plan, f"network {name}"
        self.id: str = found.get("id", "")
        self.path = f"/networks/{self.id}"
        self.tags = tags_of(found, holder)
        self.tagger = Tagger(
            plan, self.target, self.tags, lambda name: self._tag("PUT", name), lambda name: self._tag("DELETE", name)
        )

    def _tag(self, method: str, tag: str) -> None:
        spare = ".json" if tag.endswith(".json") else ""  # Neutron cuts one off, taking it for the format
        self.admin.send("network", method, f"{self.path}/tags/{quote(tag, safe=':')}{spare}")

    def _find(self, path: str, key: str, query: Object) -> list[Object]:
        return self.admin.find("network", path, key, query) if self.id else []

    @cached_property
    def subnets(self) -> list[Object]:
        return self._find("/subnets", "subnets", {"network_id": self.id})

    @cached_property
    def policies(self) -> list[Object]:
        return self._find("/rbac-policies", "rbac_policies", {"object_id": self.id})

    @cached_property
    def ports(self) -> list[Object]:
        fields = ["id", "name", "description", "project_id", "device_owner", "fixed_ips"]
        ports = self._find("/ports", "ports", {"network_id": self.id, "fields": fields})
        return [port for port in ports if port["device_owner"] not in _OWN_PORTS]

    def addresses_in(self, subnet: Object) -> list[str]:
        held = (each for port in self.ports for each in port["fixed_ips"])
        return [each["ip_address"] for each in held if each["subnet_id"] == subnet["id"]]

    @property
    def other_projects(self) -> set[str]:
        return set(map(ownership.tag_project, self.tags.other_projects))

    @property
    def additions(self) -> list[str]:
        """The policies and subnets that somebody else gave it."""
        ours = self.sharing(*self.tags.added("share"))
        policies = [f"a policy for {each['target_tenant']}" for each in self.policies if each not in ours]
        return policies + [f"the subnet {each['cidr']}" for each in self.subnets if not ownership.is_created(each)]

    def write(
        self, target: str, before: Object | None, after: Object | None, method: str, path: str, key: str = ""
    ) -> None:
        """Sends `after` under `key`. The parent's id, which a plan may not know yet, stays out of the diff."""
        parent = {"subnet": {"network_id": self.id}, "rbac_policy": {"object_id": self.id}}
        body = after and {key: {**after, **(parent.get(key, {}) if method == "POST" else {})}}
        self.plan.add(target, before, after, self.admin.send, "network", method, path, body)

    def sharing(self, *projects: str) -> list[Object]:
        wanted = set(map(ownership.tag_project, projects))
        shares = [each for each in self.policies if each["action"] == "access_as_shared"]
        return [each for each in shares if ownership.tag_project(each["target_tenant"]) in wanted]

    def share(self, project: str) -> None:
        self.tagger.add(ownership.added("share", ownership.tag_project(project)))
        policy = {"object_type": "network", "action": "access_as_shared", "target_tenant": project}
        self.write(f"sharing of {self.target}", None, policy, "POST", "/rbac-policies", "rbac_policy")

    def unshare(self, project: str) -> None:
        for policy in self.sharing(project):
            self.write(
                f"sharing of {self.target}",
                {"target_tenant": project},
                None,
                "DELETE",
                f"/rbac-policies/{policy['id']}",
            )
        self.tagger.remove(ownership.added("share", project))

    def delete(self) -> None:
        """Neutron takes its subnets, policies and tags with it."""
        before = {"name": self.found["name"], "id": self.id, "subnets": [subnet["cidr"] for subnet in self.subnets]}
        self.write(self.target, before, None, "DELETE", self.path)

    def delete_subnet(self, subnet: Object) -> None:
        self.write(f"subnet of {self.target}", {"cidr": subnet["cidr"]}, None, "DELETE", f"/subnets/{subnet['id']}")
