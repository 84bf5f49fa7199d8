"""Plans the NetworkAttachmentDefinitions through which pods get a network's VFs.

They use the host-device CNI, to which Multus hands the address that the device plugin chose. A SriovNetwork would use
the sriov CNI, which looks up the VF's physical function, and a virtual machine cannot see that.
"""

from __future__ import annotations

import json

from ..._core.plan import Change
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_edit
from ..._model.networks import AttachmentSpec
from ..._model.objects import Object, annotations_of, is_ours, is_terminating, new_object
from ..._model.resources import ATTACHMENT, NAMESPACE, RESOURCE_ANNOTATION
from ..._model.sriov import AttachedNetwork


def plan_attachments(task: Task, client: Client, networks: list[AttachedNetwork]) -> list[Change]:
    start = len(task.plan.changes)
    namespaces: set[str] = set()
    for network in networks:
        for index, attachment in enumerate(network.attachments):
            where = f"{network.where}.attachments[{index}]"
            if not client.resources(ATTACHMENT.api_version):
                task.problems.error(where, None, "needs Multus, which this cluster does not have")
            if attachment.namespace not in namespaces:
                namespaces.add(attachment.namespace)
                _plan_namespace(task, client, attachment.namespace, where)
            _plan_attachment(task, client, network.resource, attachment, where)
    return task.plan.changes[start:]


def _plan_namespace(task: Task, client: Client, name: str, where: str) -> None:
    live = client.get(NAMESPACE, name)
    if live and is_terminating(live):
        task.problems.error(f"{where}.namespace", name, "is being deleted", "Run again once it is gone")
    elif live is None and f"create Namespace {name}" not in map(str, task.plan.changes):
        plan_create(task.plan, client, NAMESPACE, new_object(NAMESPACE, name))


def _plan_attachment(task: Task, client: Client, resource: str, attachment: AttachmentSpec, where: str) -> None:
    name, namespace = attachment.name, attachment.namespace
    config: Object = {"cniVersion": "0.3.1", "name": name, "type": "host-device"}
    if attachment.ipam:
        config["ipam"] = attachment.ipam

    def edit(item: Object) -> None:
        item["metadata"]["annotations"] = {**annotations_of(item), RESOURCE_ANNOTATION: resource}
        if config_of(item) != config:
            item["spec"] = {"config": json.dumps(config)}

    live = client.get(ATTACHMENT, name, namespace)
    if live is None:
        manifest = new_object(ATTACHMENT, name, namespace)
        edit(manifest)
        plan_create(task.plan, client, ATTACHMENT, manifest)
    elif is_ours(live):
        plan_edit(task.plan, client, ATTACHMENT, live, edit)
    elif annotations_of(live).get(RESOURCE_ANNOTATION) != resource:
        reason = f"is somebody else's attachment in '{namespace}', and not for {resource}"
        task.problems.error(f"{where}.name", name, reason, "Choose another name")
    elif any(config_of(live).get(key) != config.get(key) for key in ("type", "ipam")):
        reason = f"is somebody else's attachment in '{namespace}', with another type or ipam, and is used as it is"
        task.problems.warn(f"{where}.name", name, reason)


def config_of(attachment: Object) -> Object:
    try:
        return dict(json.loads(attachment["spec"]["config"]))
    except (KeyError, TypeError, ValueError):
        return {}
