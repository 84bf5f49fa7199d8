"""Admits and "runs" the pods that are bound to simulated nodes, and finishes their deletion.

Phases, conditions and the reasons for waiting follow kubernetes/kubernetes, pkg/kubelet/kubelet_pods.go.
"""

from ...engine import Controller
from ...formats import fnv
from ...kinds import EVENT, POD, RUNTIME_CLASS
from ...objects import deleting, dig, name_of, timestamp, with_condition
from ...sysctl_allowlist import refusal as sysctl_refusal
from .cpu_manager import Rejected, RunningPod, assign_cpus, is_sidecar
from .status import kubelet_minor


def _warning(pod, reason, message, now):
    metadata = pod["metadata"]
    involved = {key: metadata[key] for key in ("name", "namespace", "uid")}
    return EVENT.new(
        f"{metadata['name']}.{fnv(metadata['uid'] + reason)}",
        metadata["namespace"],
        involvedObject={"apiVersion": "v1", "kind": "Pod", **involved},
        type="Warning",
        reason=reason,
        message=message,
        count=1,
        firstTimestamp=timestamp(now),
        lastTimestamp=timestamp(now),
        source={"component": "kubelet", "host": pod["spec"]["nodeName"]},
    )


class Pods(Controller):
    delays = {"kubelet.start_pod": 0.2, "kubelet.stop_pod": 0.1}  # noqa: RUF012

    def reconcile(self):
        nodes, present = self.cluster.nodes, set()
        for pod in self.guest.list(POD):
            node, uid = nodes.get(pod["spec"].get("nodeName")), pod["metadata"]["uid"]
            if not node:
                continue
            running = node.pods.get(uid)
            if deleting(pod):
                if self.due("kubelet.stop_pod", uid):
                    with self.isolated():
                        self.guest.remove(POD, pod, grace=0)
            elif dig(pod, "status", "phase") in ("Failed", "Succeeded"):
                continue
            elif running and running.boot_id == node.boot_id:
                running.pod = pod
            elif node.ready and self.due("kubelet.start_pod", uid):
                with self.isolated():
                    self._start(node, pod)
            present.add(uid)
        for node in nodes.values():
            for uid in node.pods.keys() - present:
                del node.pods[uid]

    def _start(self, node, pod):
        restarts = int(node.pods.pop(pod["metadata"]["uid"], None) is not None)
        running = RunningPod(pod, node.boot_id, self.now())
        try:
            allowed = node.kubelet_config.get("allowedUnsafeSysctls", ())
            if forbidden := sysctl_refusal(pod["spec"], allowed, kubelet_minor(node)):
                raise Rejected("SysctlForbidden", f"Pod was rejected: {forbidden}")
            assign_cpus(node, running)
        except Rejected as refusal:
            status = {"phase": "Failed", "reason": refusal.reason, "message": refusal.message}
            self.guest.update(POD, pod, {"status": status}, "status")
            self.guest.create(EVENT, _warning(pod, refusal.reason, refusal.message, self.now()))
            return
        event, *running.blocked = self._obstacle(node, pod) or (None,)
        running.pod = self.guest.update(POD, pod, {"status": self._status(node, running, restarts)}, "status")
        node.pods[pod["metadata"]["uid"]] = running
        if event:
            self.guest.create(EVENT, _warning(pod, *event, self.now()))

    def _obstacle(self, node, pod):
        """(an event's reason and message, the containers' reason for waiting, its message)"""
        class_name = pod["spec"].get("runtimeClassName")
        handler = class_name and dig(self.guest.get(RUNTIME_CLASS, class_name), "handler")
        if handler and handler not in node.settings.handlers:
            message = f"Failed to create pod sandbox: failed to find runtime handler {handler} from runtime list"
            return ("FailedCreatePodSandBox", message), "ContainerCreating", None
        for container in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]:
            if "missing" in container.get("image", ""):
                cause = f"reading manifest in {container['image']}: manifest unknown"
                return ("Failed", f'Failed to pull image "{container["image"]}": {cause}'), "ErrImagePull", cause
            if "crashing" in container.get("image", ""):
                event = "BackOff", f"Back-off restarting failed container {container['name']}"
                return event, "CrashLoopBackOff", "back-off 10s restarting failed container"
        return None

    def _container(self, running, container, restarts, ends=False):
        name, since = container["name"], timestamp(running.since)
        status = {"name": name, "image": container.get("image", ""), "imageID": "", "restartCount": restarts}
        if running.blocked:
            waiting = {key: value for key, value in zip(("reason", "message"), running.blocked) if value}
            if waiting["reason"] == "CrashLoopBackOff":
                status["lastState"] = {"terminated": {"exitCode": 1, "reason": "Error"}}
            return {**status, "ready": False, "started": False, "state": {"waiting": waiting}}
        status["containerID"] = f"cri-o://{running.container_id(name)}"
        status["imageID"] = f"{status['image']}@sha256:{fnv(status['image']) * 8}"
        ended = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": since, "finishedAt": since}}
        state = ended if ends else {"running": {"startedAt": since}}
        return {
            **status,
            "ready": True,
            "started": not ends,
            "state": state,
            "resources": container.get("resources", {}),
        }

    def _status(self, node, running, restarts):
        pod, runs = running.pod, not running.blocked
        conditions = dig(pod, "status", "conditions", default=[])
        for kind in ("PodScheduled", "Initialized"):
            conditions = with_condition(conditions, self.now(), kind, True)
        for kind in ("ContainersReady", "Ready"):
            conditions = with_condition(
                conditions, self.now(), kind, runs, reason=None if runs else "ContainersNotReady"
            )
        serial = int(fnv(name_of(pod)), 16)
        address = node.address if pod["spec"].get("hostNetwork") else f"10.132.{serial >> 8 & 255}.{serial % 250 + 2}"
        first = pod["spec"].get("initContainers", ())
        return {
            "phase": "Running" if runs else "Pending",
            "conditions": conditions,
            "qosClass": running.qos,
            "hostIP": node.address,
            "podIP": address,
            "startTime": timestamp(running.since),
            "containerStatuses": [self._container(running, each, restarts) for each in pod["spec"]["containers"]],
            "initContainerStatuses": [self._container(running, each, 0, not is_sidecar(each)) for each in first]
            or None,
        }
