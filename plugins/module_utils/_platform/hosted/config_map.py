"""Keeps a profile, or a KubeletConfig, in the ConfigMap that HyperShift's pools refer to."""

from __future__ import annotations

from ..._core.documents import dump_document, load_documents
from ..._core.problems import ValidationError
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_delete, plan_edit
from ..._model.objects import MANAGED_LABEL, Object, is_terminating, label_as_ours, name_of, new_object
from ..._model.profile.build import Tuning
from ..._model.profile.compare import Difference, differences, keep_spelling
from ..._model.resources import CONFIG_MAP, NODE_POOL
from ..profiles import Stored, check_owner, check_staying, rolling
from .state import REFERENCE_LISTS, listed_by, stored_tuning


def new_config_map(tuning: Tuning, name: str, namespace: str) -> Object:
    return new_object(CONFIG_MAP, name, namespace, data={tuning.key: dump_document(tuning.manifest)})


def plan_config_map(task: Task, client: Client, adopt: bool, tuning: Tuning, name: str, namespace: str) -> Stored:
    live, users = client.get(CONFIG_MAP, name, namespace), _users(client, name, namespace)
    check_staying(task, CONFIG_MAP, live)
    stored = stored_tuning(live, tuning.key)
    manifest = keep_spelling(stored.manifest, tuning.manifest) if stored else tuning.manifest
    found = differences(stored.manifest if stored else {}, tuning.manifest)
    text = stored.config_map["data"][tuning.key] if stored and not found else dump_document(manifest)
    replaced = {
        key: old for key in REFERENCE_LISTS if key != tuning.key and found and (old := stored_tuning(live, key))
    }
    if found:
        _check_users(task, client, tuning, name, users, found)
    if replaced and users:
        reason = f"holds the other of PerformanceProfile and KubeletConfig for {_names(users)}; a pool cannot have both"
        task.problems.error("name", name, reason, "Take it out of the pool first")

    def edit(item: Object) -> None:
        label_as_ours(item)
        data = {key: value for key, value in (item.get("data") or {}).items() if key not in replaced}
        item["data"] = {**data, tuning.key: text}

    if live is None:
        plan_create(task.plan, client, CONFIG_MAP, new_config_map(tuning, name, namespace))
    elif found or adopt:
        check_owner(task, adopt, CONFIG_MAP, live)
        if found:
            _check_content(task, live, tuning.key, tuning.manifest["kind"])
        for key, old in replaced.items():
            _check_content(task, live, key, old.manifest["kind"])
        plan_edit(task.plan, client, CONFIG_MAP, live, edit)
    return Stored(manifest, new_object(CONFIG_MAP, name, namespace, data={tuning.key: text}), found)


def plan_config_map_removal(task: Task, client: Client, adopt: bool, name: str, namespace: str) -> None:
    live = client.get(CONFIG_MAP, name, namespace)
    if live is None or is_terminating(live):
        return
    check_owner(task, adopt, CONFIG_MAP, live)
    users = _users(client, name, namespace)
    if users:
        reason = f"is referenced by {_names(users)}, which HyperShift would stop managing without it"
        task.problems.error("name", name, reason, "Delete the pool, or take the reference out, first")
    keys = [key for key in REFERENCE_LISTS if (stored := stored_tuning(live, key)) and stored.alone]
    if not keys and live.get("data"):
        task.problems.error("name", name, "the ConfigMap holds something other than one profile or KubeletConfig")

    def take_out(item: Object) -> None:
        item["data"] = {key: value for key, value in (item.get("data") or {}).items() if key not in keys}
        (item["metadata"].get("labels") or {}).pop(MANAGED_LABEL, None)

    if live.get("binaryData") or set(live.get("data") or ()) - set(keys):
        plan_edit(task.plan, client, CONFIG_MAP, live, take_out)
    else:
        plan_delete(task.plan, client, CONFIG_MAP, live)


def _users(client: Client, name: str, namespace: str) -> list[Object]:
    return [pool for pool in client.find(NODE_POOL, namespace) if any(name == used for _key, used in listed_by(pool))]


def _names(pools: list[Object]) -> str:
    return f"the NodePool{'s' * (len(pools) > 1)} {', '.join(sorted(map(name_of, pools)))}"


def _has_nodes(pool: Object) -> bool:
    """`status.replicas` counts only machines that are available, so the wish counts too."""
    spec = pool["spec"]
    return bool(spec.get("replicas") or spec.get("autoScaling") or (pool.get("status") or {}).get("replicas"))


def _check_users(
    task: Task, client: Client, tuning: Tuning, name: str, users: list[Object], found: list[Difference]
) -> None:
    for pool in users:
        for key, other in listed_by(pool):
            if other != name and stored_tuning(client.get(CONFIG_MAP, other, pool["metadata"]["namespace"]), key):
                reason = (
                    f"{_names([pool])} has {other} too, and a pool takes one profile or one KubeletConfig, never both"
                )
                task.problems.error("name", name, reason, "Take one of the two out of the pool")
        if (tuning.key, name) not in listed_by(pool):
            reason = f"{_names([pool])} must list it under spec.{REFERENCE_LISTS[tuning.key]}"
            task.problems.error("name", name, reason, "Take it out of the pool's other list first")
    serving = [pool for pool in users if _has_nodes(pool)]
    if serving and rolling(found):
        task.disrupts("name", f"this replaces or reboots the nodes of {_names(serving)} ({rolling(found)})")


def _check_content(task: Task, live: Object, key: str, kind: str) -> None:
    """Text that does not parse, or a ConfigMap nested by mistake, may be overwritten; other objects may not."""
    try:
        documents = load_documents((live.get("data") or {}).get(key, ""), key)
    except ValidationError:
        return
    kinds = [str(document.get("kind", kind)) for document in documents if isinstance(document, dict)]
    if len(kinds) > 1 or set(kinds) - {kind, CONFIG_MAP.kind}:
        reason = f"the ConfigMap holds {', '.join(kinds)} under the key '{key}', which would be lost"
        task.problems.error("name", name_of(live), reason, "Choose another name")
