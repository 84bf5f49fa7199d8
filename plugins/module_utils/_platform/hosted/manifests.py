"""A pool as a NodePool and its ConfigMaps, for GitOps."""

from __future__ import annotations

from ..._core.task import Task
from ..._model.objects import Object
from ..target import Target
from .node_config import new_node_holder, reference_of
from .ports import check_ports_offline
from .spec import edit_pool, edit_references, empty_pool, set_size, wanted_size
from .storage import new_holder


def hosted_manifests(task: Task, target: Target, cluster: str, namespace: str) -> list[Object]:
    pool = empty_pool(target, cluster, namespace, target.pool.release_image)
    edit_pool(pool, target)
    check_ports_offline(target, task.problems)
    set_size(pool, wanted_size(target))
    objects = [pool]
    if target.tuning:
        objects.append(new_holder(target, target.tuning, namespace))
        edit_references(pool, [(target.tuning.key, objects[-1]["metadata"]["name"])], [])
    objects += [new_node_holder(target, placed, namespace) for placed in target.delivery.placed]
    edit_references(pool, [reference_of(target, placed) for placed in target.delivery.placed], [])
    if not target.pool.release_image:
        del pool["spec"]["release"]
        reason = "is not given, so the NodePool's manifest lacks the spec.release.image that the server requires"
        task.problems.warn(f"{target.where}.release_image", None, reason, "Give it, or patch it in your GitOps tool")
    return objects
