"""The host aggregate that a flavor selects. Its users are flavors, so it stays for as long as one of them does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from ..._core.plan import Plan
from ..._core.problems import suggest
from ..._model.flavor_layout import SELECTOR
from ..._model.flavors import AggregateSpec
from ..._model.objects import Object
from ..._openstack import ownership
from ..._openstack.login import Login
from ..._openstack.ownership import Tags
from ..._openstack.writes import Tagger, some


def _surplus(found: Tags, hosts: Iterable[str], keys: Iterable[str]) -> set[str]:
    """The tags that record other hosts and metadata than these."""
    return {
        ownership.added(kind, subject)
        for kind, staying in (("host", hosts), ("metadata", keys))
        for subject in found.added(kind) - set(map(ownership.spelt, staying))
    }


class Aggregates:
    """Plans for one flavor. `flavor` is the Marker of that flavor, and `flavor_id` is empty until it exists."""

    def __init__(self, admin: Login, flavor: Tagger, flavor_id: str) -> None:
        self._admin, self._flavor, self._holder = admin, flavor, flavor_id or "new-flavor"
        self._plan: Plan = flavor.plan

    @cached_property
    def _all(self) -> list[Object]:
        return self._admin.find("compute", "/os-aggregates", "aggregates")

    def _act(self, aggregate: Object, action: str, body: Object) -> None:
        self._admin.send("compute", "POST", f"/os-aggregates/{aggregate['id']}/action", {action: body})

    def _set(self, aggregate: Object, values: Mapping[str, str | None]) -> None:
        self._act(aggregate, "set_metadata", {"metadata": values})

    def _tagger(self, aggregate: Object) -> Tagger:
        return Tagger(
            self._plan,
            f"aggregate {aggregate['name']}",
            Tags(aggregate["metadata"], self._holder),
            put=lambda tag: self._set(aggregate, {tag: ownership.VALUE}),
            drop=lambda tag: self._set(aggregate, {tag: None}),
        )

    def join(self, where: str, listed: Mapping[str, AggregateSpec], other_flavors: list[Object]) -> None:
        """`listed` holds the aggregate of each flavor in the input by its place there, and this flavor's at `where`."""
        wanted = listed[where]
        name = wanted.name
        found = next((each for each in self._all if each["name"] == name), None)
        aggregate = found or {"name": name, "hosts": [], "metadata": {}}
        tagger = self._tagger(aggregate)
        hosts = sorted(set(wanted.hosts) - set(aggregate["hosts"]))
        self._check_hosts(aggregate, hosts, where)
        relying = self._relying(aggregate, tagger, other_flavors)
        values = self._new_metadata(aggregate, tagger.tags, wanted.metadata, where, relying)
        self._check_agreement(values, name, where, listed)
        self._flavor.add(ownership.added("aggregate", name))
        if not found:  # an aggregate has no description, so the flavor remembers who made it
            self._flavor.add(ownership.added("new-aggregate", name))
            request = ("compute", "POST", "/os-aggregates", {"aggregate": {"name": name}})
            self._plan.add(tagger.target, None, {"name": name}, self._admin.send, *request)
        tagger.stay()
        records = {ownership.user(self._holder), *(ownership.added("metadata", key) for key in values)}
        records |= {ownership.added("host", host) for host in hosts}
        if not found or self._flavor.tags.has_added("new-aggregate", name):
            records.add(ownership.CREATED)
        values.update(dict.fromkeys(sorted(records - tagger.tags.all), ownership.VALUE))
        if values:
            before = {key: aggregate["metadata"][key] for key in values if key in aggregate["metadata"]}
            self._plan.add(f"metadata of {tagger.target}", before, values, self._set, aggregate, values)
        for host in hosts:
            self._plan.add(
                f"host {host} in {tagger.target}",
                None,
                {"host": host},
                self._act,
                aggregate,
                "add_host",
                {"host": host},
            )
        if tagger.tags.others or self._flavor.tags.others:
            return
        if not relying:
            self._warn_of_servers(aggregate, tagger.tags, wanted.hosts, where)
            self._take_back(aggregate, tagger, wanted.hosts, wanted.metadata)
        elif _surplus(tagger.tags, wanted.hosts, wanted.metadata):
            reason = f"keeps the hosts and metadata that are no longer listed, since others select it: {some(relying)}"
            self._plan.problems.warn(f"{where}.name", name, reason)

    def _warn_of_servers(self, aggregate: Object, found: Tags, staying: list[str], where: str) -> None:
        """Nova looks at aggregates only when it places a server."""
        for host in sorted(set(aggregate["hosts"]) - set(staying)):
            query = {"all_tenants": 1, "host": host, "flavor": self._holder}
            if found.has_added("host", host) and (servers := self._admin.find("compute", "/servers", "servers", query)):
                reason = (
                    f"no longer lists {host}, on which {some(each['name'] for each in servers)} run. They stay there, "
                    "and their replacements will need room on the other hosts"
                )
                self._plan.problems.warn(f"{where}.hosts", None, reason, f"List {host} until they have been replaced")

    def _check_hosts(self, aggregate: Object, hosts: list[str], where: str) -> None:
        problems = self._plan.problems
        if hosts:
            services = self._admin.find("compute", "/os-services", "services", {"binary": "nova-compute"})
            known = {service["host"] for service in services}
            for host in sorted(set(hosts) - known):
                problems.error(f"{where}.hosts", host, "is not a compute host of this cloud", suggest(host, known))
        elif not aggregate["hosts"]:
            reason = "has no hosts, so no server of this flavor can boot on it"
            problems.warn(f"{where}.name", aggregate["name"], reason, "List its hosts")

    def _relying(self, aggregate: Object, tagger: Tagger, other_flavors: list[Object]) -> list[str]:
        """The flavors without tags for which this aggregate alone has a key that we added."""
        offered = {key for other in self._all if other is not aggregate for key in other["metadata"]}
        keys = {
            SELECTOR + key for key in aggregate["metadata"].keys() - offered if tagger.tags.has_added("metadata", key)
        }
        return [
            flavor["name"]
            for flavor in other_flavors
            if keys & flavor["extra_specs"].keys()
            and not Tags(flavor["extra_specs"], "").has_added("aggregate", aggregate["name"])
        ]

    def _new_metadata(
        self, aggregate: Object, found: Tags, wanted: Mapping[str, str], where: str, relying: list[str]
    ) -> dict[str, str]:
        values = {}
        for key, value in wanted.items():
            stored, place = aggregate["metadata"].get(key), f"{where}.metadata.{key}"
            if stored is not None and value in (stored, *(part.strip() for part in stored.split(","))):
                continue
            if key == "availability_zone":
                self._plan.problems.error(place, value, "would move hosts to another zone", "Select by another key")
            elif stored is not None and (found.others or relying or not found.has_added("metadata", key)):
                reason = f"the aggregate has '{stored}', which others may rely on, and Nova compares the spelling"
                self._plan.problems.error(place, value, reason, f"Write '{stored}' in quotes, or select by another key")
            values[key] = value
        return values

    def _check_agreement(
        self, values: Mapping[str, str], name: str, where: str, listed: Mapping[str, AggregateSpec]
    ) -> None:
        """Each flavor is planned on the cloud as it is, so the second would be refused only after the first is made."""
        for place, other in listed.items():
            for key, value in values.items() if other.name == name else ():
                if other.metadata.get(key, value) != value:
                    reason = f"{place} wants '{other.metadata[key]}' on the same aggregate"
                    self._plan.problems.error(f"{where}.metadata.{key}", value, reason, "Use an aggregate for each")

    def _take_back(
        self, aggregate: Object, tagger: Tagger, hosts: Iterable[str] = (), keys: Iterable[str] = ()
    ) -> None:
        """Removes the hosts and the metadata that we added, except `hosts` and `keys`."""
        for host in sorted(set(aggregate["hosts"]) - set(hosts)):
            if tagger.tags.has_added("host", host):
                body = {"host": host}
                self._plan.add(f"host {host} in {tagger.target}", body, None, self._act, aggregate, "remove_host", body)
        records = _surplus(tagger.tags, hosts, keys)
        before = {
            key: value
            for key, value in aggregate["metadata"].items()
            if {key, ownership.added("metadata", key)} & records
        }
        if before:
            self._plan.add(f"metadata of {tagger.target}", before, {}, self._set, aggregate, dict.fromkeys(before))

    def leave(self, other_flavors: list[Object], gone: set[str], staying: str = "") -> None:
        """Leaves every aggregate but `staying`. `gone` are the ids of flavors that this run removes as well."""
        for name in sorted(self._flavor.tags.added("aggregate") - {ownership.spelt(staying)}):
            for aggregate in (each for each in self._all if ownership.spelt(each["name"]) == name):
                tagger = self._tagger(aggregate)
                tagger.leave(lambda: self._undo(aggregate, tagger, other_flavors, gone))  # noqa: B023  called at once
            self._flavor.remove(ownership.added("new-aggregate", name), ownership.added("aggregate", name))

    def _undo(self, aggregate: Object, tagger: Tagger, other_flavors: list[Object], gone: set[str]) -> bool:
        if tagger.tags.others - gone:
            return False
        relying = self._relying(aggregate, tagger, other_flavors)
        if relying:
            reason = f"stays, since other flavors select it: {some(relying)}"
            self._plan.problems.warn("aggregate", aggregate["name"], reason)
            return False
        self._take_back(aggregate, tagger)
        created = ownership.CREATED in tagger.tags.all or self._flavor.tags.has_added(
            "new-aggregate", aggregate["name"]
        )
        foreign = [host for host in aggregate["hosts"] if not tagger.tags.has_added("host", host)]
        foreign += [
            key for key in ownership.without_tags(aggregate["metadata"]) if not tagger.tags.has_added("metadata", key)
        ]
        if created and not foreign:
            request = ("compute", "DELETE", f"/os-aggregates/{aggregate['id']}")
            self._plan.add(tagger.target, {"name": aggregate["name"]}, None, self._admin.send, *request)
            return True
        tagger.remove(ownership.CREATED)
        return False
