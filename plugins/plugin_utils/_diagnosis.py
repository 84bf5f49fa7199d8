"""Turns what the stock modules read after a failed role into lines for a person."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..module_utils._model.objects import Object
from ..module_utils._openstack.pool_servers import PORT_DESCRIPTION, is_of_pool

Result = Mapping[str, Any]

_MOST_LINES = 20
_MOST_LOGS = 5  # each is a task of about two seconds


def server_diagnosis(servers: Result, ports: Result, pools: Sequence[str]) -> list[str]:
    """From the results of openstack.cloud's server_info and port_info."""
    faults = [
        f"Server {server['name']} is {server['status']}: {(server.get('fault') or {}).get('message', 'no fault')}"
        for server in servers.get("servers", ())
        if server["status"] != "ACTIVE" and any(is_of_pool(server, pool) for pool in pools)
    ]
    descriptions = [PORT_DESCRIPTION + pool for pool in pools]
    unbound = [
        f"Port {port['name']} ({port['id']}, {port['binding_vnic_type']}) {state}"
        for port in ports.get("ports", ())
        if port["description"] in descriptions and (state := _port_trouble(port))
    ]
    return [
        *(
            _capped(faults, "No server of the pools has a fault.")
            if "servers" in servers
            else [_unknown("servers", servers)]
        ),
        *(_capped(unbound, "No port of the pools is unbound.") if "ports" in ports else [_unknown("ports", ports)]),
    ]


def _port_trouble(port: Object) -> str:
    if port["binding_vif_type"] in ("unbound", "binding_failed"):
        return f"is not bound: {port['binding_vif_type']}"
    if not port["device_id"]:
        return "is not bound: no server has it"
    # Neutron's default policy shows the binding only to administrators.
    if not port["binding_vif_type"] and port["status"] != "ACTIVE":
        return f"is {port['status']}, and its binding is unknown to the project"
    return ""


def pod_diagnosis(reads: Sequence[Result], logs: Sequence[Result] = ()) -> dict[str, list[Any]]:
    """From loops of k8s_info over (namespace, kind), and of k8s_log over the `containers` that this names."""
    # k8s_info answers some refusals with an empty list and a message.
    unread = [read for read in reads if "resources" not in read or read.get("msg")]
    found = [item for read in reads for item in read.get("resources", ())]
    pods = [item for item in found if item["kind"] == "Pod" and _is_troubled(item)]
    uids = {pod["metadata"]["uid"] for pod in pods}
    # A pod that was never admitted leaves its warning on its controller.
    events = [
        item
        for item in found
        if item["kind"] == "Event"
        and (item["involvedObject"].get("kind") != "Pod" or item["involvedObject"].get("uid") in uids)
    ]
    events.sort(key=lambda event: event.get("lastTimestamp") or event["metadata"]["creationTimestamp"], reverse=True)
    lines = [_unknown("{1}s in {0}".format(*read["item"]), read) for read in unread]
    lines += _capped(list(map(_pod_line, pods)), "" if unread else "No pod is in trouble.")
    lines += _capped(list(map(_event_line, events)), "")
    for log in logs:
        what = "log of {namespace}/{name}, container {container}".format_map(log["item"])
        if "log" in log:
            lines += [f"The {what}:", *(f"  {line}" for line in log["log"].splitlines() or ["(empty)"])]
        else:
            lines.append(_unknown(what, log))
    containers = [
        {"namespace": pod["metadata"]["namespace"], "name": pod["metadata"]["name"], "container": status["name"]}
        for pod in pods
        for status in _unready_containers(pod)
        if "waiting" not in status["state"] or status.get("lastState")  # the others have never run
    ]
    return {"lines": lines, "containers": containers[:_MOST_LOGS]}


def _is_troubled(pod: Object) -> bool:
    ready = any((one["type"], one["status"]) == ("Ready", "True") for one in pod["status"].get("conditions", ()))
    return "deletionTimestamp" in pod["metadata"] or not (ready or pod["status"]["phase"] == "Succeeded")


def _unready_containers(pod: Object) -> Iterator[Object]:
    for key in ("initContainerStatuses", "containerStatuses"):
        yield from (status for status in pod["status"].get(key) or () if not status["ready"])


def _pod_line(pod: Object) -> str:
    metadata, status = pod["metadata"], pod["status"]
    causes = [
        f"{container['name']}: {details.get('reason', state)}"
        for container in _unready_containers(pod)
        for state, details in container["state"].items()
    ]
    phase = "Terminating" if "deletionTimestamp" in metadata else status["phase"]
    parts = [f"Pod {metadata['namespace']}/{metadata['name']} is {phase}", status.get("reason"), *causes]
    return ", ".join(filter(None, parts))


def _event_line(event: Object) -> str:
    subject = (
        f"{event['involvedObject'].get('kind')} {event['metadata']['namespace']}/{event['involvedObject'].get('name')}"
    )
    return f"Warning {event.get('reason')} on {subject}: {event.get('message')}"


def _capped(lines: list[str], otherwise: str) -> list[str]:
    more = [f"... and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return lines[:_MOST_LINES] + more or ([otherwise] if otherwise else [])


def _unknown(what: str, result: Result) -> str:
    return f"unknown: the {what} could not be read: {result.get('msg', 'no cloud is given')}"
