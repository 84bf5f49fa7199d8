"""The work of the acceptance module: runs the tests one after another, and leaves nothing behind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._core.problems import Failure
from .._core.task import Params
from .._core.words import some
from .._kube.client import Client
from .._kube.connection import connect
from .._model.objects import Object, shown
from .._model.resources import NODE, POD
from .._stages.base import Context, Stage, converge
from .._stages.workloads.stage import with_selectors
from .baseline import compare, read_baseline
from .figures import NothingMeasured, forwarding_figures, latency_figures, port_address
from .judging import judged, unmeasured, worst_status
from .namespace import NAME, RunNamespace
from .pods import attachment_of, forwarder_pod, generator_pod, latency_pod
from .room import Place, choose_places
from .running import Probe, Runner
from .spec import AcceptanceSpec, check_acceptance

_TIMEOUT = 600
_HOLDING = "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!="


@dataclass(frozen=True)
class AcceptanceRun:
    tests: list[AcceptanceSpec]
    baseline: dict[tuple[str, str], Object]
    reconnect: Callable[[], Client]


class Acceptance(Stage[AcceptanceRun]):
    name = "acceptance"

    @staticmethod
    def parse(ctx: Context, params: Params) -> AcceptanceRun:
        problems, path = ctx.problems, params["baseline"]
        if not params["tests"]:
            problems.error("cnf_acceptance", None, "has no test, so there is nothing to measure")
        plans = with_selectors(ctx.platform, params["pools"])
        tests = check_acceptance(params["tests"] or [], plans, "cnf_acceptance", problems)
        baseline = read_baseline(path, "cnf_acceptance_baseline", problems) if path else {}
        problems.raise_errors()
        for test in tests if path else ():
            if (test.name, test.kind) not in baseline:
                problems.warn(test.where, test.name, f"has no figures in {path}, so no change is shown")
        return AcceptanceRun(tests, baseline, lambda: connect(params))

    def read(self) -> None:
        client = self.ctx.client
        self._namespace = RunNamespace(client, self.ctx.waiter)
        self._leftover = self._namespace.leftover(self.ctx.problems)
        self._nodes = client.find(NODE)
        self._pods = [pod for pod in client.stream(POD, fields=_HOLDING) if pod["metadata"]["namespace"] != NAME]
        self._places: dict[str, list[Place]] = {}
        self._results: dict[tuple[str, Place], Object] = {}

    def plan(self) -> None:
        ctx = self.ctx
        for test in self.spec.tests:
            self._places[test.name] = choose_places(test, self._nodes, self._pods, ctx.problems)
            for place in self._places[test.name]:
                if place.obstacle:
                    ctx.waiter.say(f"{test.name} cannot run everywhere: {place.obstacle}")
                    self._results[test.name, place] = unmeasured(test, place, place.obstacle)
        if live := self._leftover:
            ctx.plan.phase([ctx.plan.add(f"Namespace {NAME}", shown(live), None, self._namespace.remove, live)])
        if any(map(self._free_places, self.spec.tests)):
            ctx.plan.phase(then=self._measure)

    def unready(self) -> list[str]:
        return [
            f"{test['name']} on {result['subject']}: {'. '.join(result['reasons'])}"
            for test in self._tests()
            for result in test["results"]
            if result["status"] in ("failed", "unknown")
        ]

    def result(self) -> Mapping[str, Any]:
        tests = list(self._tests())
        return {"status": worst_status(tests), "tests": tests, "findings": self.unready()}

    def result_of_failure(self) -> Mapping[str, Any]:
        """Hours of measuring are kept if a later request fails."""
        return self.result() if len(self._places) == len(self.spec.tests) and not self.ctx.problems.errors else {}

    def _tests(self) -> Iterator[Object]:
        why = ("Check mode starts no pod", "not_checked") if self.ctx.check_mode else ("The run ended early",)
        for test in self.spec.tests:
            places = self._places[test.name]
            results = [dict(self._results.get((test.name, one)) or unmeasured(test, one, *why)) for one in places]
            identity = {"name": test.name, "pool": test.plan["name"], "kind": test.kind, "settings": test.settings}
            described = {**identity, "status": worst_status(results), "results": results}
            if earlier := self.spec.baseline.get((test.name, test.kind)):
                compare(described, earlier)
            yield described

    def _free_places(self, test: AcceptanceSpec) -> list[Place]:
        return [place for place in self._places[test.name] if not place.obstacle]

    def _measure(self) -> None:
        runner = Runner(self._namespace, self.ctx.timeout(_TIMEOUT))
        with self._namespace.opened(self.spec.reconnect):
            for test in self.spec.tests:
                if test.network and (attachment := attachment_of(test)):
                    self._namespace.attach(attachment, test.network["resource"])
                if test.kind == "latency":
                    self._latency(runner, test, self._free_places(test))
                else:
                    # Pairs can share a link or a hypervisor, so each has the network to itself.
                    for place in self._free_places(test):
                        self._forwarding(runner, test, place)

    def _latency(self, runner: Runner, test: AcceptanceSpec, places: list[Place]) -> None:
        seconds = test.settings["seconds"]
        probes = [runner.start(latency_pod(test, place.nodes[0]), seconds) for place in places]
        runner.until_ended(test.name, probes, seconds)
        for place, probe in zip(places, probes):
            self._record(test, place, [probe], latency_figures, probe.log)
        runner.clear()

    def _forwarding(self, runner: Runner, test: AcceptanceSpec, place: Place) -> None:
        seconds, logs = test.settings["seconds"], ["", ""]
        probes = [forwarder := runner.start(forwarder_pod(test, place.nodes[1]), seconds)]
        runner.until_ready(test.name, probes, lambda probe: port_address(probe.log))
        if not forwarder.trouble and (address := port_address(forwarder.log)):
            probes.append(generator := runner.start(generator_pod(test, place.nodes[0], address), seconds))
            runner.until_ended(test.name, [generator], seconds)
            # The forwarder prints its counters each second, and the generator has sent nothing for two.
            logs = [generator.log, runner.latest(forwarder)]
        self._record(test, place, probes, forwarding_figures, *logs, test.settings["mode"] == "closed_loop")
        runner.clear()

    def _record(
        self, test: AcceptanceSpec, place: Place, probes: list[Probe], parse: Callable[..., Object], *logs: Any
    ) -> None:
        try:
            if troubles := [probe.trouble for probe in probes if probe.trouble]:
                raise NothingMeasured(". ".join(troubles))
            result = judged(test, place, parse(*logs), probes)
        except NothingMeasured as reason:
            result = unmeasured(test, place, str(reason).rstrip("."))
        self._results[test.name, place] = result
        self.ctx.waiter.say(f"{test.name} on {result['subject']}: {result['status']}")


def accept(ctx: Context, params: Params) -> dict[str, Any]:
    result = converge(Acceptance(ctx, Acceptance.parse(ctx, params)))
    del result["ready"]
    if result["findings"] and params["fail_on_findings"] and not ctx.check_mode:
        raise Failure(f"Not all acceptance tests passed. {some(result['findings'], 10, '; ')}", **result)
    return result
