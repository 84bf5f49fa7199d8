"""Makes the site's flavors, or checks them. A flavor is never recreated or resized."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.plan import Plan
from ..._core.problems import Problems, closest
from ..._core.task import Params
from ..._model.flavor_layout import SIZES
from ..._model.flavor_rules import same_spec
from ..._model.flavors import FlavorSpec, check_flavor_entry, distinct_flavors
from ..._model.objects import Object
from ..._openstack import ownership
from ..._openstack.ownership import Tags
from ..._openstack.session import NOT_IN_CLOUD, Cloud
from ..._openstack.writes import some
from ..base import Context
from ..cloud import CloudSpec, CloudStage, cloud_spec
from .stored import PUBLIC, StoredFlavor

# What the guest gets, as opposed to where it is placed.
_HARDWARE = re.compile(
    r"(hw|hw_rng|hw_video|accel|os|pci_passthrough|quota|resources[\w-]*|vmware):|hide_hypervisor_id$"
)
_NEW_NAME = "Give the flavor a new name, which also rolls its pools onto it"


class Flavors(CloudStage[FlavorSpec]):
    name, service = "flavors", "compute"

    @staticmethod
    def parse(ctx: Context, params: Params) -> CloudSpec[FlavorSpec]:
        given = enumerate(params["flavors"])
        entries = [check_flavor_entry(entry, f"flavors[{index}]", ctx.problems) for index, entry in given]
        return cloud_spec(distinct_flavors(filter(None, entries), ctx.problems), params, ctx.problems)

    def plan(self) -> None:
        for flavor in self.spec.items:
            if flavor not in self.managed:
                _check_existing(self.cloud, flavor, self.ctx.problems)
        self.plan_each([partial(_plan, self.cloud, flavor, self.managed, self.holder) for flavor in self.managed])

    def result(self) -> Mapping[str, Any]:
        return {"flavors": [self.cloud.flavor(one.name) or {"id": None, **one.as_stored()} for one in self.spec.items]}


def _check_sizes(flavor: FlavorSpec, found: Object, problems: Problems) -> None:
    for key in SIZES:
        if found[key] != flavor.sizes[key]:
            reason = (
                f"the flavor '{flavor.name}' exists with {found[key]}, and resizing would leave pools of mixed sizes"
            )
            problems.error(f"{flavor.where}.{key}", flavor.sizes[key], reason, _NEW_NAME)


def _check_existing(cloud: Cloud, flavor: FlavorSpec, problems: Problems) -> None:
    found, where = cloud.flavor(flavor.name), flavor.where
    if found is None:
        meant = closest(flavor.name, [each["name"] for each in cloud.flavors()], cutoff=0.8)
        define = f"Write '{meant}' if that is what you meant" if meant else "Define it with vcpus, ram and disk"
        reason = "is not a flavor that the cluster's project can use"
        problems.error(where, flavor.name, reason, cloud.ask_admin if flavor.defined else define, NOT_IN_CLOUD)
        return
    if flavor.defined:
        _check_sizes(flavor, found, problems)
    if flavor.aggregate:
        reason = "is unknown: only an administrator can see an aggregate"
        problems.warn(f"{where}.aggregate", flavor.aggregate.name, reason)
    if any("extra_specs" not in each for each in cloud.flavors()):
        problems.warn(f"{where}.extra_specs", None, "are unknown: the cloud's policy hides them from the project")
        return
    flavor.check(found, problems)
    for key, value in _differing(flavor.extra_specs, found["extra_specs"]).items():
        reason = f"the flavor '{flavor.name}' {_has(found['extra_specs'], key)}"
        problems.error(f"{where}.extra_specs.{key}", value, reason, cloud.ask_admin)


def _differing(wanted: Mapping[str, str], stored: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in wanted.items() if not same_spec(key, stored.get(key), value)}


def _has(specs: Mapping[str, str], key: str) -> str:
    return f"has '{specs[key]}'" if key in specs else "lacks it"


def _dropping(wanted: Mapping[str, str], specs: Mapping[str, str], found: Tags) -> set[str]:
    """The extra specs that we added and no longer want. They stay while another cluster uses the flavor."""
    return set() if found.others else {key for key in specs.keys() - wanted.keys() if found.has_added("spec", key)}


def _plan(cloud: Cloud, flavor: FlavorSpec, managed: list[FlavorSpec], holder: str, plan: Plan) -> None:
    """Access comes last, so that a project never boots from a private flavor that is half made."""
    stored, project = StoredFlavor(cloud.admin, flavor.name, holder, plan), cloud.project.project_id
    if stored.found:
        _check_sizes(flavor, stored.found, plan.problems)
        _check_specs(flavor, stored, plan.problems)
    else:
        _check_survivors(flavor, cloud.booted_from(flavor.name), plan.problems)
        body = {"name": flavor.name, **flavor.sizes}
        body.update({PUBLIC: flavor.public, "description": ownership.description(holder)})
        plan.add(stored.target, None, body, cloud.admin.send, "compute", "POST", "/flavors", {"flavor": body})
    public = stored.found.get(PUBLIC, flavor.public)
    if public != flavor.public and (flavor.public or ownership.is_created(stored.found)):
        reason = f"cannot be changed on a flavor that exists, so it stays {'public' if public else 'private'}"
        plan.problems.warn(f"{flavor.where}.public", flavor.public, reason, "Give the flavor a new name")
    needs_access = not public and project not in stored.access
    stored.tagger.stay()
    specs = _differing(flavor.extra_specs, stored.specs)
    records = {ownership.user(holder), *(ownership.added("spec", key) for key in specs)}
    if needs_access:
        records.add(ownership.added("access", project))
    specs.update(dict.fromkeys(sorted(records - stored.tags.all), ownership.VALUE))
    if specs:
        stored.set_specs(specs)
    if flavor.aggregate:
        listed = {f"{each.where}.aggregate": each.aggregate for each in managed if each.aggregate}
        stored.aggregates.join(f"{flavor.where}.aggregate", listed, stored.neighbours)
    if not stored.tags.others:
        stored.take_back_specs(flavor.extra_specs)
        stored.aggregates.leave(stored.neighbours, set(), staying=flavor.aggregate.name if flavor.aggregate else "")
    if needs_access:
        stored.grant(project)


def _booted_otherwise(servers: list[Object], key: str, value: str | None) -> list[str]:
    """A server keeps a copy of the flavor that it booted with, whatever happens to the flavor."""
    booted = {server["name"]: server["flavor"].get("extra_specs", {}).get(key) for server in servers}
    return [
        name for name, had in booted.items() if (had is not None if value is None else not same_spec(key, had, value))
    ]


def _check_survivors(flavor: FlavorSpec, servers: list[Object], problems: Problems) -> None:
    """Nova lets a flavor be deleted while servers use it. It is made again only with the hardware that they have."""
    differing = {key: [each["name"] for each in servers if each["flavor"][key] != flavor.sizes[key]] for key in SIZES}
    booted = {key for each in servers for key in each["flavor"].get("extra_specs", {})}
    for key in sorted(filter(_HARDWARE.match, {*booted, *flavor.extra_specs})):
        differing[f"extra_specs.{key}"] = _booted_otherwise(servers, key, flavor.extra_specs.get(key))
    for key, names in differing.items():
        if names:
            reason = (
                f"the flavor '{flavor.name}' was deleted, and the servers {some(names)} booted from it with another "
                "value; making it again would leave pools of mixed hardware"
            )
            problems.error(f"{flavor.where}.{key}", None, reason, "Write what they have, or give it a new name")


def _check_specs(flavor: FlavorSpec, stored: StoredFlavor, problems: Problems) -> None:
    wanted, name = flavor.extra_specs, flavor.name
    changing, dropping = set(_differing(wanted, stored.specs)), _dropping(wanted, stored.specs, stored.tags)
    hardware = sorted(key for key in changing | dropping if _HARDWARE.match(key))
    for key in sorted(changing | dropping):
        where = f"{flavor.where}.extra_specs.{key}"
        now = _has(stored.specs, key)
        servers = _booted_otherwise(stored.servers, key, wanted.get(key)) if key in hardware else []
        # Putting back what the servers booted with takes nothing from another cluster.
        restoring = key in hardware and stored.servers and not servers
        users = f"the servers {some(servers)}" if servers else "" if restoring else stored.tags.other_clusters
        if key in stored.specs and not stored.tags.has_added("spec", key):
            reason = f"the flavor '{name}' {now}, which somebody else set"
            problems.error(where, wanted[key], reason, "Write that value, or give the flavor a new name")
        elif key in hardware and users:
            reason = f"the flavor '{name}' {now} and is in use by {users}; a change would leave pools of mixed hardware"
            problems.error(where, wanted.get(key), reason, _NEW_NAME)
    result = {**{key: value for key, value in stored.specs.items() if key not in dropping}, **wanted}
    if result != wanted and not problems.errors:
        flavor.check({**flavor.as_stored(), "extra_specs": result}, problems)
