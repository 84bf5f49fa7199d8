"""The work of site_import: reads a cluster and its cloud, tries the site that they give, and saves it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._core.task import Params
from ..._core.words import counted
from ..._kube.connection import required_cluster
from ..._model.objects import Object
from ..._model.pools import POOL_OPTIONS
from ..._model.resources import NAMESPACE
from ..._openstack.ownership import holder_of
from ..._platform.cloud import check_project
from ..._platform.hosted.cluster import Hosted
from ..._platform.standalone.cluster import Standalone
from ..._stages.base import Context
from .flavors import import_flavors
from .found import FoundPool, LeftOut, unless_default
from .hosted import hosted_pools
from .networks import import_networks
from .node_config import import_node_config
from .profiles import import_profile
from .projects import import_override, import_projects, list_workloads, tenants
from .site_file import Template, plan_file, site_text
from .sriov import Devices
from .standalone import standalone_pools
from .trial import try_site

_LEFT_OUT = "Not in this file, and left as it is by a deploy:"
_PENDING = "Beyond adopting, a deploy of this file would:"


def import_site(ctx: Context, params: Params) -> dict[str, Any]:
    left = LeftOut()
    site = _logins(params, left)
    pools = _read_site(ctx, site, left)
    pending = try_site(ctx, params, site, [pool.name for pool in pools if pool.ours], left)
    site = unless_default({**site, "cnf_pools": _tidy(site["cnf_pools"])})
    comments = {_LEFT_OUT: [f"{one['subject']}: {one['reason'].rstrip('.')}." for one in left], _PENDING: pending}
    if pending:
        reason = f"would do more than adopt: {'; '.join(pending[:3])}"
        ctx.problems.warn("A deploy of the imported site", None, reason, "The file's comments list all of it")
    if params["dest"]:
        plan_file(ctx, params["dest"], site_text(site, comments), params["overwrite"])
    if ctx.may_write():
        ctx.plan.apply()
    counts = (counted(len(site.get(f"cnf_{noun}s", [])), noun) for noun in ("pool", "network", "project"))
    summary = [f"{params['dest'] or 'The site'}: {', '.join(counts)}"]
    summary += [line for heading, items in comments.items() if items for line in (heading, *items)]
    return {"site": site, "left_out": list(left), "pending": pending, "summary": summary}


def _logins(params: Params, left: LeftOut) -> Object:
    """A login that was given inline becomes a variable. Left out, the default one would lead to some other cluster."""

    def by_name(variable: str, key: str, value: Any) -> Any:
        if not isinstance(value, Mapping) and "\n" not in str(value):
            return value
        left.add(f"{variable}.{key}", f"it holds credentials. Set vault_{key} to it before a deploy")
        return Template(f"{{{{ vault_{key} }}}}")

    given = {"cnf_cluster": dict(required_cluster(params)), "cnf_openstack": params["openstack"] or {}}
    if given["cnf_cluster"].get("platform") == "standalone":
        given["cnf_cluster"].pop("namespace", None)
    elif given["cnf_cluster"].get("platform"):
        del given["cnf_cluster"]["platform"]
    given["cnf_cluster"]["kubeconfig"] = given["cnf_cluster"].get("kubeconfig") or params.get("kubeconfig")
    given["cnf_cluster"]["context"] = given["cnf_cluster"].get("context") or params.get("context")
    order = ("name", "namespace", "platform", "kubeconfig", "context", "cloud", "admin_cloud")
    return {
        variable: unless_default({key: by_name(variable, key, values.get(key)) for key in order}, namespace="clusters")
        for variable, values in given.items()
    }


def _read_site(ctx: Context, site: Object, left: LeftOut) -> list[FoundPool]:
    platform, cloud, client = ctx.platform, ctx.cloud, ctx.client
    if isinstance(platform, Hosted):
        pools = hosted_pools(platform, left)
    elif isinstance(platform, Standalone):
        pools = standalone_pools(platform, cloud, left)
    holder = holder_of(cloud.project.project_id, platform.owner) if cloud else ""
    if cloud:
        check_project(cloud, platform.owner, [node for pool in pools for node in pool.nodes])
    for pool in pools:
        flavor = cloud.flavor(pool.entry["flavor"]) if cloud and "flavor" in pool.entry else None
        import_profile(pool, flavor, platform.release, isinstance(platform, Standalone), left)
        import_node_config(pool, platform.release, isinstance(platform, Standalone), left)
    if cloud:
        import_flavors(cloud, holder, pools, left)
    devices = Devices(platform, left)
    site["cnf_networks"] = import_networks(cloud, holder, pools, devices, left)
    devices.list_unused()
    site.update(cnf_pools=[pool.entry for pool in pools], cnf_sriov=devices.operator)
    if not cloud and (site["cnf_networks"] or any("flavor" in pool.entry for pool in pools)):
        reason = "cnf_openstack is not given. A deploy needs it, and this file could be tried only in part without it"
        left.add("The definitions of flavors and networks", reason)
    with left.if_allowed("The projects and workloads"):
        namespaces = tenants(client.find(NAMESPACE))
        list_workloads(namespaces, left)
        site["cnf_projects"] = import_projects(client, namespaces, left)
        with left.if_allowed("The ClusterResourceOverride and its operator"):
            site["cnf_resource_override"] = import_override(client, namespaces, left)
    return pools


def _tidy(pools: list[Object]) -> list[Object]:
    """Keys in the manual's order. The first pool of a flavor defines it, and the others name it."""
    defined = set()
    for pool in (one for one in pools if isinstance(one.get("flavor"), dict)):
        name = pool["flavor"]["name"]
        pool["flavor"] = name if name in defined else pool["flavor"]
        defined.add(name)
    return [unless_default({key: pool.get(key) for key in POOL_OPTIONS}) for pool in pools]
