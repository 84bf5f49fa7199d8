"""Makes the site's flavors, checks them, or takes them away. A flavor is never recreated or resized."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.problems import Problems, closest
from ..._core.task import Task
from ..._model.flavor_layout import SIZES
from ..._model.flavor_rules import check_flavor, same_spec
from ..._model.objects import Object
from ..._openstack import ownership
from ..._openstack.ownership import Tags
from ..._openstack.pool_servers import DeletedPools
from ..._openstack.session import Cloud
from ..._openstack.writes import Steps, converge, not_kept, some
from .stored import PUBLIC, StoredFlavor, all_flavors

Flavor = Mapping[str, Any]

# What the guest gets, as opposed to where it is placed.
_HARDWARE = re.compile(
    r"(hw|hw_rng|hw_video|accel|os|pci_passthrough|quota|resources[\w-]*|vmware):|hide_hypervisor_id$"
)
_NEW_NAME = "Give the flavor a new name, which also rolls its pools onto it"


def converge_flavors(
    task: Task, cloud: Cloud, flavors: list[dict[str, Any]], owner: str, state: str = "present"
) -> dict[str, Any]:
    """For absent, the task's `purge` adds the flavors with the cluster's mark, and its `keep` leaves some out."""
    purge = bool(task.params.get("purge"))
    if not flavors and not (purge and state == "absent"):
        return {"ready": True, "flavors": []}
    holder = ownership.holder_of(cloud.project.project_id, owner)
    managed = [flavor for flavor in flavors if flavor["defined"] and cloud.has_admin]
    if managed:
        cloud.require_admin("compute")
    if state == "absent":
        return {"ready": _remove(task, cloud, flavors, holder, purge), "flavors": []}
    for flavor in flavors:
        if flavor not in managed:
            _check_existing(cloud, flavor, task.problems)
    ready = converge(task, cloud, [partial(_plan, cloud, flavor, managed, holder) for flavor in managed])
    return {"ready": ready, "flavors": [_described(cloud, flavor) for flavor in flavors]}


def foresee_flavors(cloud: Cloud, flavors: list[dict[str, Any]], owner: str) -> None:
    """Lets the rehearsal of a later stage see the flavors without the extra specs that are about to be removed."""
    wanted = {flavor["name"]: flavor["extra_specs"] for flavor in flavors if flavor["defined"] and cloud.has_admin}
    for found in cloud.flavors() if wanted else ():
        if found["name"] in wanted:
            specs = found.get("extra_specs", {})
            own = Tags(specs, ownership.holder_of(cloud.project.project_id, owner))
            cloud.doomed_specs[found["name"]] = _dropping(wanted[found["name"]], specs, own)


def _described(cloud: Cloud, flavor: Flavor) -> dict[str, Any]:
    return cloud.flavor(flavor["name"]) or {
        "id": None,
        **{key: flavor[key] for key in ("name", *SIZES, "extra_specs")},
    }


def _check_sizes(flavor: Flavor, found: Flavor, problems: Problems) -> None:
    for key in SIZES:
        if found[key] != flavor[key]:
            reason = (
                f"the flavor '{flavor['name']}' exists with {found[key]}, and resizing would leave pools of mixed sizes"
            )
            problems.error(f"{flavor['where']}.{key}", flavor[key], reason, _NEW_NAME)


def _check_existing(cloud: Cloud, flavor: Flavor, problems: Problems) -> None:
    found, where = cloud.flavor(flavor["name"]), flavor["where"]
    if found is None:
        meant = closest(flavor["name"], [each["name"] for each in cloud.flavors()], cutoff=0.8)
        define = f"Write '{meant}' if that is what you meant" if meant else "Define it with vcpus, ram and disk"
        reason = "is not a flavor that the cluster's project can use"
        problems.error(where, flavor["name"], reason, cloud.ask_admin if flavor["defined"] else define)
        return
    if flavor["defined"]:
        _check_sizes(flavor, found, problems)
    if flavor["aggregate"]:
        reason = "is unknown: only an administrator can see an aggregate"
        problems.warn(f"{where}.aggregate", flavor["aggregate"]["name"], reason)
    if any("extra_specs" not in each for each in cloud.flavors()):
        problems.warn(f"{where}.extra_specs", None, "are unknown: the cloud's policy hides them from the project")
        return
    check_flavor({**found, "aggregate": flavor["aggregate"]}, where, problems)
    for key, value in _differing(flavor["extra_specs"], found["extra_specs"]).items():
        reason = f"the flavor '{flavor['name']}' {_has(found['extra_specs'], key)}"
        problems.error(f"{where}.extra_specs.{key}", value, reason, cloud.ask_admin)


def _differing(wanted: Mapping[str, str], stored: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in wanted.items() if not same_spec(key, stored.get(key), value)}


def _has(specs: Mapping[str, str], key: str) -> str:
    return f"has '{specs[key]}'" if key in specs else "lacks it"


def _dropping(wanted: Mapping[str, str], specs: Mapping[str, str], found: Tags) -> set[str]:
    """The extra specs that we added and no longer want. They stay while another cluster uses the flavor."""
    return set() if found.others else {key for key in specs.keys() - wanted.keys() if found.has_added("spec", key)}


def _plan(cloud: Cloud, flavor: Flavor, managed: list[dict[str, Any]], holder: str, steps: Steps) -> None:
    """Access comes last, so that a project never boots from a private flavor that is half made."""
    stored, project = StoredFlavor(cloud.admin, flavor["name"], holder, steps), cloud.project.project_id
    if stored.found:
        _check_sizes(flavor, stored.found, steps.problems)
        _check_specs(flavor, stored, steps.problems)
    else:
        _check_survivors(flavor, cloud.booted_from(flavor["name"]), steps.problems)
        body = {key: flavor[key] for key in ("name", *SIZES)}
        body.update({PUBLIC: flavor["public"], "description": ownership.description(holder)})
        steps.add(stored.target, None, body, cloud.admin.send, "compute", "POST", "/flavors", {"flavor": body})
    public = stored.found.get(PUBLIC, flavor["public"])
    if public != flavor["public"] and (flavor["public"] or ownership.is_created(stored.found)):
        reason = f"cannot be changed on a flavor that exists, so it stays {'public' if public else 'private'}"
        steps.problems.warn(f"{flavor['where']}.public", flavor["public"], reason, "Give the flavor a new name")
    needs_access = not public and project not in stored.access
    stored.tagger.stay()
    specs = _differing(flavor["extra_specs"], stored.specs)
    records = {ownership.user(holder), *(ownership.added("spec", key) for key in specs)}
    if needs_access:
        records.add(ownership.added("access", project))
    specs.update(dict.fromkeys(sorted(records - stored.tags.all), ownership.VALUE))
    if specs:
        stored.set_specs(specs)
    if flavor["aggregate"]:
        listed = {f"{each['where']}.aggregate": each["aggregate"] for each in managed if each["aggregate"]}
        stored.aggregates.join(f"{flavor['where']}.aggregate", listed, stored.neighbours)
    if not stored.tags.others:
        stored.take_back_specs(flavor["extra_specs"])
        stored.aggregates.leave(stored.neighbours, set(), staying=(flavor["aggregate"] or {}).get("name", ""))
    if needs_access:
        stored.grant(project)


def _booted_otherwise(servers: list[Object], key: str, value: str | None) -> list[str]:
    """A server keeps a copy of the flavor that it booted with, whatever happens to the flavor."""
    booted = {server["name"]: server["flavor"].get("extra_specs", {}).get(key) for server in servers}
    return [
        name for name, had in booted.items() if (had is not None if value is None else not same_spec(key, had, value))
    ]


def _check_survivors(flavor: Flavor, servers: list[Object], problems: Problems) -> None:
    """Nova lets a flavor be deleted while servers use it. It is made again only with the hardware that they have."""
    differing = {key: [each["name"] for each in servers if each["flavor"][key] != flavor[key]] for key in SIZES}
    booted = {key for each in servers for key in each["flavor"].get("extra_specs", {})}
    for key in sorted(filter(_HARDWARE.match, {*booted, *flavor["extra_specs"]})):
        differing[f"extra_specs.{key}"] = _booted_otherwise(servers, key, flavor["extra_specs"].get(key))
    for key, names in differing.items():
        if names:
            reason = (
                f"the flavor '{flavor['name']}' was deleted, and the servers {some(names)} booted from it with another "
                "value; making it again would leave pools of mixed hardware"
            )
            problems.error(f"{flavor['where']}.{key}", None, reason, "Write what they have, or give it a new name")


def _check_specs(flavor: Flavor, stored: StoredFlavor, problems: Problems) -> None:
    wanted, name = flavor["extra_specs"], flavor["name"]
    changing, dropping = set(_differing(wanted, stored.specs)), _dropping(wanted, stored.specs, stored.tags)
    hardware = sorted(key for key in changing | dropping if _HARDWARE.match(key))
    for key in sorted(changing | dropping):
        where = f"{flavor['where']}.extra_specs.{key}"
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
        check_flavor({**flavor, "extra_specs": result}, flavor["where"], problems)


def _remove(task: Task, cloud: Cloud, flavors: list[dict[str, Any]], holder: str, purge: bool) -> bool:
    listed = {flavor["name"]: flavor["defined"] for flavor in flavors}
    chosen = {}
    for found in not_kept(task, all_flavors(cloud.admin) if cloud.has_admin else cloud.flavors()):
        own = Tags(found.get("extra_specs", {}), holder).own or found.get("description") == ownership.description(
            holder
        )
        if (own and (purge or found["name"] in listed)) or (cloud.has_admin and listed.get(found["name"])):
            chosen[found["name"]] = found
    if not cloud.has_admin:
        for name in chosen:
            task.problems.warn(cloud.admin_variable, None, f"is not set, so the flavor '{name}' stays")
        return True
    # In check mode nothing goes, so a shared aggregate has to be told which of its users would have.
    gone = {each["id"] for each in chosen.values() if task.check_mode and not Tags(each["extra_specs"], holder).others}
    deleted = DeletedPools.before(task, cloud.project.project_id)
    planners = [partial(_plan_removal, cloud, name, holder, set(chosen), gone, deleted) for name in chosen]
    return converge(task, cloud, planners)


def _plan_removal(
    cloud: Cloud, name: str, holder: str, names: set[str], gone: set[str], deleted: DeletedPools, steps: Steps
) -> None:
    stored = StoredFlavor(cloud.admin, name, holder, steps)
    created = ownership.is_created(stored.found)
    if not created and not stored.tags.all:
        return

    def undo() -> bool:
        staying = [server for server in stored.servers if not deleted.has_server(server)]
        servers = [server["name"] for server in staying]
        strangers = stored.access - stored.tags.added("access") if created else set()
        last = not (stored.tags.others or servers or strangers)
        if not stored.tags.others and servers and (created or stored.tags.all - set(stored.tags.own)):
            steps.kept = f"the flavor '{name}' stays for as long as servers use it: {some(servers)}"
        elif not stored.tags.others and strangers:
            steps.kept = f"the flavor '{name}' stays, since somebody gave other projects access: {some(strangers)}"
        if last:
            stored.aggregates.leave([each for each in stored.neighbours if each["name"] not in names], gone)
        if last and created:
            before = {**{key: stored.found[key] for key in ("name", *SIZES)}, "extra_specs": stored.specs}
            steps.add(stored.target, before, None, cloud.admin.send, "compute", "DELETE", stored.path)
            return True
        for project in sorted(stored.tags.added("access") - stored.tags.other_projects):
            if all(server["tenant_id"] != project for server in staying):
                stored.withdraw(project)
        if last:
            stored.take_back_specs({})
        return False

    stored.tagger.leave(undo)
