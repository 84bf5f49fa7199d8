"""A pool's flavor as a definition, where one can say what Nova has."""

from __future__ import annotations

from ..._core.problems import Problems
from ..._model.flavor_layout import SELECTOR, SIZES, selected_metadata
from ..._model.flavors import _SPEC_OF, check_flavor_entry
from ..._model.objects import Object
from ..._openstack.ownership import Tags, spelt, without_tags
from ..._openstack.session import Cloud
from ..._stages.flavors.stored import PUBLIC
from .found import FoundPool, LeftOut, unless_default

_POLICY = "hw:cpu_policy"


def import_flavors(cloud: Cloud, holder: str, pools: list[FoundPool], left: LeftOut) -> None:
    for stored in cloud.flavors():
        users = [pool for pool in pools if pool.entry.get("flavor") == stored["name"]]
        tags = Tags(stored.get("extra_specs") or {}, holder)
        # A flavor that our pools use without our tag was only named by their site, and a definition would tag it.
        if users and (tags.using or not cloud.has_admin or not all(pool.ours for pool in users)):
            definition = _definition(cloud, stored, tags, left)
            for pool in users:
                pool.entry["flavor"] = definition or stored["name"]
        elif tags.using:
            left.add(f"Flavor {stored['name']}", "it is tagged for this cluster, but no pool uses it")


def _definition(cloud: Cloud, stored: Object, tags: Tags, left: LeftOut) -> Object | None:
    subject, specs = f"The definition of the flavor {stored['name']}", without_tags(stored.get("extra_specs") or {})
    if tags.added("aggregate") and not cloud.has_admin:
        left.add(subject, f"its aggregate cannot be seen without {cloud.admin_variable}")
        return None
    rest, entry = dict(specs), {key: stored[key] for key in ("name", *SIZES)}
    if specs.get(_POLICY) in ("dedicated", "shared"):
        entry["dedicated"] = rest.pop(_POLICY) == "dedicated"
    for option, spec in _SPEC_OF.items():
        text = rest.pop(spec, "")
        entry[option] = int(text) if text.isdecimal() and option != "page_size" else text
    aggregate = _aggregate(cloud, specs, tags) if cloud.has_admin else None
    if aggregate:
        rest = {
            key: value for key, value in rest.items() if key not in (SELECTOR + one for one in aggregate["metadata"])
        }
        aggregate = unless_default(aggregate, metadata={aggregate["name"]: "true"})
    entry.update(aggregate=aggregate, extra_specs=dict(sorted(rest.items())), public=stored.get(PUBLIC))
    entry, problems = unless_default(entry, dedicated=True, page_size="1GB", public=False), Problems()
    checked = check_flavor_entry(entry, "flavor", problems)
    if checked is None:
        left.add(subject, f"a deploy would refuse it: {problems.errors[0]}")
    elif checked.extra_specs != specs:
        differing = sorted(key for key, value in checked.extra_specs.items() if specs.get(key) != value)
        left.add(subject, f"a definition would set {' and '.join(differing)}, so the pool only names it")
    else:
        left.fields(
            f"Flavor {stored['name']}", {key: stored.get(key) for key in ("swap", "OS-FLV-EXT-DATA:ephemeral")}, ()
        )
        return entry
    return None


def _aggregate(cloud: Cloud, specs: dict[str, str], tags: Tags) -> Object | None:
    """The one that we put the flavor on, or else the only one that a flavor which is not yet ours selects."""
    wanted = selected_metadata(specs)
    found = []
    for one in cloud.admin.find("compute", "/os-aggregates", "aggregates") if wanted else ():
        offered = {key: (text, *map(str.strip, text.split(","))) for key, text in one["metadata"].items()}
        metadata = {key: value for key, value in wanted.items() if value in offered.get(key, ())}
        if metadata and (spelt(one["name"]) in tags.added("aggregate") if tags.using else metadata == wanted):
            found.append({"name": one["name"], "hosts": sorted(one["hosts"]), "metadata": metadata})
    return found[0] if len(found) == 1 else None
