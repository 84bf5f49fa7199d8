"""Starts pods, follows them, and says why one gave no log to judge."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from .._core.problems import Failure
from .._core.words import some
from .._kube.client import ApiError
from .._model.objects import Object, is_terminating, name_of
from .._model.pods import has_ended
from .._model.resources import EVENT, POD
from .._model.workload.templates import dig
from .figures import last_words, pod_cpus
from .namespace import NAME, RunNamespace

# For how many seconds each of the kubelet's reasons to wait is borne.
_PATIENCE = {
    "InvalidImageName": 0,
    "ErrImageNeverPull": 0,
    "CreateContainerError": 30,
    "CreateContainerConfigError": 30,
    "ImagePullBackOff": 60,
}
_STRANGE_LOG_SECONDS, _SILENCE_SECONDS = 3, 60
_LOG_RETRY_SECONDS = 3
_DELETION_SECONDS = 60
# OpenShift may refuse a privileged pod until its authorizer has seen the new RoleBinding.
_NEW_RIGHTS_SECONDS = 5


@dataclass
class Probe:
    """One pod. `log` is how its log began, and all of it once the pod has ended."""

    role: str
    live: Object
    log: str = ""
    trouble: str = ""
    since: dict[str, float] = field(default_factory=dict)

    @property
    def node(self) -> str:
        return self.live["spec"]["nodeName"]

    @property
    def has_begun(self) -> bool:
        return pod_cpus(self.log) is not None

    def give_up(self, reason: str) -> None:
        self.trouble = self.trouble or f"The {self.role} pod on {self.node} {reason}"


class Runner:
    """`timeout` is how long a pod may take to start, and to end once its time is over."""

    def __init__(self, namespace: RunNamespace, timeout: float) -> None:
        self._namespace, self._client, self._waiter = namespace, namespace.client, namespace.waiter
        self._timeout, self._started = timeout, 0

    def start(self, manifest: Object, seconds: int) -> Probe:
        self._started += 1
        manifest["metadata"]["name"] += f"-{self._started}"
        # The kubelet keeps to this even if it is cut off from the cluster.
        manifest["spec"]["activeDeadlineSeconds"] = seconds + 4 * round(self._timeout) + _DELETION_SECONDS
        probe = Probe(manifest["spec"]["containers"][0]["name"], manifest)
        try:
            probe.live = self._waiter.retry(
                lambda: self._namespace.create(manifest), lambda error: _NEW_RIGHTS_SECONDS * (error.status == 403)
            )
        except ApiError as error:
            probe.give_up(f"was refused: {error.message}")
        return probe

    def until_ready(self, title: str, probes: list[Probe], ready: Callable[[Probe], object]) -> None:
        """Only here is a running pod's log read, since that makes work on the node."""
        self._follow(f"{title} to start", probes, ready, self._timeout, 1, self._read_beginning)

    def until_ended(self, title: str, probes: list[Probe], seconds: int) -> None:
        self.until_ready(title, probes, lambda probe: probe.has_begun)
        what = f"{title} to measure for {seconds} s"
        interval = min(1 + seconds / 60, 5)
        self._follow(what, probes, lambda probe: has_ended(probe.live), seconds + self._timeout, interval)

    def latest(self, probe: Probe) -> str:
        """The end of the log of a pod that should still be running."""
        self._look(probe, self._client.get(POD, name_of(probe.live), NAME))
        if has_ended(probe.live):
            probe.give_up(f"ended early, with: {last_words(probe.log)}")
        return "" if probe.trouble else self._log(probe, tailLines=60)

    def clear(self) -> None:
        """The next pods need the same CPUs and VFs. If one stays, the kubelet's refusal of the next will say so."""
        for pod in self._namespace.pods():
            self._client.delete(POD, name_of(pod), NAME)
        with suppress(Failure):
            self._waiter.until("pods to go", lambda: list(map(name_of, self._namespace.pods())), _DELETION_SECONDS)

    def _follow(
        self,
        what: str,
        probes: list[Probe],
        done: Callable[[Probe], object],
        timeout: float,
        interval: float,
        if_running: Callable[[Probe], None] | None = None,
    ) -> None:
        deadline = self._waiter.now() + timeout

        def pending() -> list[Probe]:
            return [probe for probe in probes if not (probe.trouble or done(probe))]

        def observe() -> list[str]:
            pods = {name_of(pod): pod for pod in self._namespace.pods()}
            for probe in pending():
                self._look(probe, pods.get(name_of(probe.live)))
                if if_running and not probe.trouble and _state(probe.live) == "Running":
                    if_running(probe)
                elif has_ended(probe.live) and not done(probe):
                    probe.give_up(f"ended with: {last_words(probe.log)}")
            for probe in pending() if self._waiter.now() >= deadline else ():
                probe.give_up(f"is still {_state(probe.live)} after {timeout:g} s{self._warnings(probe)}")
            return [f"{probe.role} on {probe.node} is {_state(probe.live)}" for probe in pending()]

        self._waiter.until(what, observe, float("inf"), interval)

    def _look(self, probe: Probe, pod: Object | None) -> None:
        if pod is None or is_terminating(pod):
            probe.give_up("was deleted before it had finished")
            return
        probe.live, status = pod, pod["status"]
        waiting, ended = (_container_state(pod).get(key) or {} for key in ("waiting", "terminated"))
        if has_ended(pod) and status.get("reason"):
            probe.give_up(f"was stopped by the kubelet: {status['reason']}: {status.get('message', '')}")
        elif has_ended(pod):
            probe.log = self._log(probe)
            if ended.get("exitCode"):
                said = ended.get("message") or last_words(probe.log)
                probe.give_up(f"ended with code {ended['exitCode']} ({ended.get('reason')}): {said}")
        elif (reason := waiting.get("reason")) in _PATIENCE and self._has_lasted(probe, reason, _PATIENCE[reason]):
            probe.give_up(f"cannot start: {reason}: {waiting.get('message', '')}")

    def _read_beginning(self, probe: Probe) -> None:
        try:
            probe.log = self._text(probe, _LOG_RETRY_SECONDS)
            why = f"Its log has: {last_words(probe.log)}"
        except ApiError as error:
            why = f"Its log cannot be read: {error.message}"
        patience = _STRANGE_LOG_SECONDS if probe.log else _SILENCE_SECONDS
        if not probe.has_begun and self._has_lasted(probe, f"log {patience}", patience):
            probe.give_up(f"is said to be Running, but shows no sign of the test's program. {why}")

    def _has_lasted(self, probe: Probe, state: str, seconds: float) -> bool:
        now = self._waiter.now()
        return now - probe.since.setdefault(state, now) >= seconds

    def _text(self, probe: Probe, retry_timeout: float | None, **query: int) -> str:
        path = POD.path(name_of(probe.live), NAME) + "/log"
        return self._client.request("GET", path, query=query, retry_timeout=retry_timeout).decode(errors="replace")

    def _log(self, probe: Probe, **query: int) -> str:
        try:
            return self._text(probe, None, **query)
        except ApiError as error:
            probe.give_up(f"has a log that cannot be read: {error.message}")
            return ""

    def _warnings(self, probe: Probe) -> str:
        fields = f"involvedObject.name={name_of(probe.live)},type=Warning"
        messages = dict.fromkeys(one.get("message", "")[-300:] for one in self._client.find(EVENT, NAME, fields=fields))
        return f". {some(list(messages)[::-1], 2, '; ')}" if messages else ""


def _container_state(pod: Object) -> Object:
    return (dig(pod, "status", "containerStatuses") or [{}])[0].get("state") or {}


def _state(pod: Object) -> str:
    return dig(_container_state(pod), "waiting", "reason") or dig(pod, "status", "phase")
