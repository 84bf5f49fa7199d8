"""The reference design's rules on what a pool's `node_config` gives its nodes, be it through keys or manifests."""

from __future__ import annotations

from ..profile.fields import written
from .pools import Pool
from .verdicts import Edit, Verdict, broken


def kdump(pool: Pool) -> Verdict | None:
    if written(pool.plan, "node_config.kdump"):
        return None
    return broken("A kernel panic leaves no dump", Edit(pool.spec.where, {"node_config": {"kdump": True}}))


def crun(pool: Pool) -> Verdict | None:
    runtime = written(pool.plan, "node_config.container_runtime.defaultRuntime")
    if runtime in (None, "", "crun"):
        return None
    message = f"Its default runtime is {runtime}"
    if any(written(one, "spec.containerRuntimeConfig.defaultRuntime") for one in pool.plan["node_config"]["manifests"]):
        return broken(message, advice="Take defaultRuntime out of the pool's ContainerRuntimeConfig")
    return broken(message, Edit(pool.spec.where, {"node_config": {"container_runtime": {"defaultRuntime": "crun"}}}))
