"""Holds figures to a test's thresholds. A result passes only if it was measured whole, on CPUs of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._core.cpuset import format_cpus
from .._model.objects import Object
from .figures import pod_cpus
from .room import Place
from .running import Probe
from .spec import AcceptanceSpec

_LEAST_SHARE_OF_TIME = 0.9


def unmeasured(test: AcceptanceSpec, place: Place, reason: str, status: str = "unknown") -> Object:
    return _result(test, place, status, [f"Nothing was measured. {reason}"], None)


def judged(test: AcceptanceSpec, place: Place, figures: Object, probes: Sequence[Probe]) -> Object:
    breaches = [*(_latency if test.kind == "latency" else _forwarding)(test.settings, figures)]
    doubts = [doubt for probe in probes for doubt in _sharing(test, probe)]
    if figures.get("seconds", test.settings["seconds"]) < _LEAST_SHARE_OF_TIME * test.settings["seconds"]:
        doubts.append(f"The samples cover only {figures['seconds']:g} of {test.settings['seconds']} s")
    if test.condition:
        try:
            answer = test.condition.search(figures)
        except (ValueError, TypeError) as error:
            answer = error
        if answer is False:
            breaches.append(f"The result does not meet {test.settings['pass_when']}")
        elif answer is not True:
            doubts.append(f"{test.settings['pass_when']} is neither true nor false, but {str(answer)[:200]}")
    return _result(test, place, "failed" if breaches else "unknown" if doubts else "ok", breaches + doubts, figures)


def worst_status(results: Sequence[Object]) -> str:
    found = {result["status"] for result in results}
    return next((status for status in ("failed", "unknown", "not_checked") if status in found), "ok")


def _result(test: AcceptanceSpec, place: Place, status: str, reasons: list[str], figures: Object | None) -> Object:
    subject = " to ".join(place.nodes) or f"pool {test.plan['name']}"
    return {"subject": subject, "nodes": list(place.nodes), "status": status, "reasons": reasons, "figures": figures}


def _latency(settings: Object, figures: Object) -> Iterator[str]:
    if settings["max_us"] is not None and figures["max_us"] > settings["max_us"]:
        reached = f"CPU {figures['worst_cpu']} reached {figures['max_us']} us"
        yield f"{reached}, over the limit of {settings['max_us']:.10g} us"


def _forwarding(settings: Object, figures: Object) -> Iterator[str]:
    if not (figures["received"] and figures["forwarder"]["received"]):
        where = "came back from" if figures["forwarder"]["received"] else "reached"
        yield f"None of {figures['sent']:,} packets {where} the forwarder"
        return
    # However small a share of all packets that is, nothing was forwarded from then on.
    if settings["mode"] == "closed_loop" and figures["lost"] >= settings["in_flight"]:
        yield f"All {settings['in_flight']} packets of the loop were lost, so the traffic stopped"
    elif not figures["mpps"]:
        yield "No packet moved while the rate was measured"
    elif settings["max_loss"] is not None and figures["loss"] > settings["max_loss"]:
        lost = f"{figures['lost']:,} of {figures['sent']:,} packets were lost ({100 * figures['loss']:.3g}%)"
        yield f"{lost}, and the limit is {100 * settings['max_loss']:g}%"
    if settings["min_mpps"] is not None and figures["mpps"] < settings["min_mpps"]:
        yield f"The rate was {figures['mpps']:g} Mpps, and at least {settings['min_mpps']:g} Mpps are wanted"


def _sharing(test: AcceptanceSpec, probe: Probe) -> Iterator[str]:
    """The shared CPUs can happen to be as many as the pod asked for, but a Guaranteed pod is never among them."""
    allowed, online = pod_cpus(probe.log) or (frozenset(), frozenset())
    if len(allowed) != test.requests["cpu"] or allowed == online or probe.live["status"]["qosClass"] != "Guaranteed":
        yield f"The {probe.role} pod on {probe.node} ran on the shared CPUs {format_cpus(allowed)}"
