"""A flavor as the administrator sees it, and the writes that can be planned on it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from urllib.parse import quote

from ..._core.plan import Plan
from ..._model.objects import Object
from ..._openstack import ownership
from ..._openstack.login import Login
from ..._openstack.ownership import Tags
from ..._openstack.session import specs_target
from ..._openstack.writes import Tagger
from .aggregates import Aggregates

PUBLIC = "os-flavor-access:is_public"


def all_flavors(admin: Login) -> list[Object]:
    return admin.find("compute", "/flavors/detail", "flavors", {"is_public": "None"})


class StoredFlavor:
    """Read afresh for each plan. If it does not exist, it looks like an empty flavor."""

    def __init__(self, admin: Login, name: str, holder: str, plan: Plan) -> None:
        flavors = all_flavors(admin)
        self.admin, self.plan, self.target = admin, plan, f"flavor {name}"
        self._specs_target = specs_target(name)
        self.found = next((each for each in flavors if each["name"] == name), {})
        self.neighbours = [each for each in flavors if each is not self.found]
        self.id: str = self.found.get("id", "")
        self.path = f"/flavors/{quote(self.id, safe='')}"
        self.specs = ownership.without_tags(self.found.get("extra_specs", {}))
        self.tags = Tags(self.found.get("extra_specs", {}), holder)
        self.tagger = Tagger(plan, self.target, self.tags, lambda tag: self._set({tag: ownership.VALUE}), self._unset)
        self.aggregates = Aggregates(admin, self.tagger, self.id)

    @cached_property
    def access(self) -> set[str]:
        """The projects that may use a private flavor."""
        if self.found.get(PUBLIC, True):
            return set()
        entries = self.admin.find("compute", f"{self.path}/os-flavor-access", "flavor_access", absent=(404,))
        return {entry["tenant_id"] for entry in entries}

    @cached_property
    def servers(self) -> list[Object]:
        """In all projects. Nova filters by a row number, which its database can give again once a flavor is deleted."""
        query = {"all_tenants": 1, "flavor": self.id}
        found = self.admin.find("compute", "/servers/detail", "servers", query) if self.id else []
        return [server for server in found if server["flavor"]["original_name"] == self.found["name"]]

    def _set(self, specs: Mapping[str, str]) -> None:
        self.admin.send("compute", "POST", f"{self.path}/os-extra_specs", {"extra_specs": specs})

    def _unset(self, key: str) -> None:
        self.admin.send("compute", "DELETE", f"{self.path}/os-extra_specs/{quote(key, safe='')}")

    def set_specs(self, specs: Mapping[str, str]) -> None:
        before = {key: self.specs[key] for key in specs if key in self.specs}
        self.plan.add(self._specs_target, before, dict(specs), self._set, specs)

    def take_back_specs(self, staying: Mapping[str, str]) -> None:
        """Removes the extra specs that we added, except those in `staying`."""
        for key in sorted(self.specs.keys() - staying.keys()):
            if self.tags.has_added("spec", key):
                self.plan.add(self._specs_target, {key: self.specs[key]}, {}, self._unset, key)
        unwanted = self.tags.added("spec") - set(map(ownership.spelt, staying))
        self.tagger.remove(*(ownership.added("spec", key) for key in sorted(unwanted)))

    def _change_access(self, project: str, action: str, before: Object | None, after: Object | None) -> None:
        request = ("compute", "POST", f"{self.path}/action", {action: {"tenant": project}})
        self.plan.add(f"access to {self.target}", before, after, self.admin.send, *request)

    def grant(self, project: str) -> None:
        self._change_access(project, "addTenantAccess", None, {"project": project})

    def withdraw(self, project: str) -> None:
        if project in self.access:
            self._change_access(project, "removeTenantAccess", {"project": project}, None)
        self.tagger.remove(ownership.added("access", project))
