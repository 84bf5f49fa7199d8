"""Reads the figures from the pods' logs. All three programs exit with 0 whatever they measured, and also if stopped."""

from __future__ import annotations

import json
import re
from collections import Counter

from .._core.cpuset import format_cpus, parse_cpus
from .._model.objects import Object

MARK = "cnf.tuning:"  # starts the lines that the pods' scripts print
BUCKETS = 1024  # of one microsecond each, and the most that oslat takes
_COUNTERS = {
    "received": "RX-packets",
    "missed": "RX-missed",
    "receive_errors": "RX-errors",
    "no_buffer": "RX-nombuf",
    "sent": "TX-packets",
    "send_errors": "TX-errors",
}
FIELDS = {
    "latency": {
        *("max_us", "avg_us", "min_us", "worst_cpu", "cpus", "samples", "seconds", "kernel", "realtime"),
        *("per_cpu", "cpu", "histogram", "us", "count"),
    },
    "forwarding": {"mpps", "sent", "received", "lost", "loss", "generator", "forwarder", *_COUNTERS},
}
# testpmd buffers its output but not the echo of a command, which can therefore land in the middle of a number.
_ECHO = re.compile(r"testpmd> [^\n]*\n")
_PORT_BLOCK = re.compile(r"NIC statistics for port 0 +#+\n([^#]*)#{20}")
_STOP_BLOCK = re.compile(r"Forward statistics for port 0 +-+\n(?:.*\n)*?.*TX-dropped: *(\d+)")
_SHOWN_LINES = 6


class NothingMeasured(Exception):
    """Says why a pod gave no figures."""


def last_words(log: str) -> str:
    lines = [line.strip() for line in _ECHO.sub("", log).splitlines() if line.strip() and not line.startswith(MARK)]
    return " / ".join(lines[-_SHOWN_LINES:])[-600:] or "nothing"


def pod_cpus(log: str) -> tuple[frozenset[int], frozenset[int]] | None:
    """The CPUs that the pod may use, and those of its node."""
    found = re.search(rf"(?m)^{MARK} CPUs ([-,\d]+) of ([-,\d]+)\n", log)
    return (parse_cpus(found[1]), parse_cpus(found[2])) if found else None


def latency_figures(log: str) -> Object:
    """From the JSON of oslat or cyclictest, which skip a CPU that they cannot use."""
    found = re.search(rf"(?ms)^{MARK} result for CPUs ([,\d]+)\n(.*)", log)
    try:
        # The average of no samples is printed as nan.
        document = json.loads(re.sub(r": -?nan\b", ": null", found[2] if found else ""))
        threads = sorted(document["thread"].values(), key=lambda thread: thread["cpu"])
        counts = [{round(float(us)): count for us, count in one["histogram"].items()} for one in threads]
        samples = [one.get("cycles", sum(own.values())) for one, own in zip(threads, counts)]
        # cyclictest is asked for one cycle a millisecond.
        seconds = min(one["duration"] if "duration" in one else one["cycles"] / 1000 for one in threads)
        per_cpu = [{"cpu": one["cpu"], **{f"{key}_us": one[key] for key in ("min", "avg", "max")}} for one in threads]
        system = {"kernel": document["sysinfo"]["release"], "realtime": bool(document["sysinfo"]["realtime"])}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise NothingMeasured(f"The log has no whole result. It ends with: {last_words(log)}") from None
    measured = {one["cpu"] for one, count in zip(threads, samples) if count}
    if missing := parse_cpus(found[1] if found else "") - measured or {one["cpu"] for one in threads} - measured:
        raise NothingMeasured(f"There is no sample from CPU {format_cpus(missing)}")
    histogram = sum(map(Counter, counts), Counter[int]())
    # oslat counts what is slower in its last bucket, and cyclictest leaves that out.
    histogram += Counter({BUCKETS: sum(samples) - sum(histogram.values())})
    worst = max(per_cpu, key=lambda one: one["max_us"])
    return {
        "max_us": worst["max_us"],
        "avg_us": round(sum(one["avg_us"] * count for one, count in zip(per_cpu, samples)) / sum(samples), 3),
        "min_us": min(one["min_us"] for one in per_cpu),
        "worst_cpu": worst["cpu"],
        "cpus": format_cpus(measured),
        "samples": sum(samples),
        "seconds": seconds,
        **system,
        "per_cpu": per_cpu,
        "histogram": [{"us": us, "count": count} for us, count in sorted(histogram.items())],
    }


def port_address(log: str) -> str | None:
    """The port's MAC address, once testpmd forwards on it. testpmd runs on without a port, and says so only once."""
    found = re.search(r"(?m)^Port 0: ((?:[0-9A-F]{2}:){5}[0-9A-F]{2})\s", log)
    return found[1] if found and "packet forwarding - ports=1 " in log and port_statistics(log) else None


def port_statistics(log: str) -> list[dict[str, int]]:
    """Each whole block of the port's counters, by testpmd's labels."""
    blocks = _PORT_BLOCK.findall(_ECHO.sub("", log))
    return [{label: int(number) for label, number in re.findall(r"([\w-]+): *(\d+)", block)} for block in blocks]


def forwarding_figures(generator_log: str, forwarder_log: str, closed_loop: bool) -> Object:
    """The generator shows its counters at the start, at the end, and once the packets under way have come back."""
    shown, forwarded = port_statistics(generator_log), port_statistics(forwarder_log)
    if len(shown) != 3 or f"{MARK} exit 0" not in generator_log:
        raise NothingMeasured(f"The generator did not finish. Its log ends with: {last_words(generator_log)}")
    if not forwarded:
        raise NothingMeasured(f"The forwarder shows no counters. Its log ends with: {last_words(forwarder_log)}")
    generator, forwarder = (
        {name: block[label] for name, label in _COUNTERS.items()} for block in (shown[-1], forwarded[-1])
    )
    if not generator["sent"]:
        raise NothingMeasured("The generator could send no packet. Its link may be down")
    # In a loop, a packet that finds the generator's own queue full is gone too. A flood fills that queue by design.
    refused = sum(map(int, _STOP_BLOCK.findall(_ECHO.sub("", generator_log)))) if closed_loop else 0
    sent, received = generator["sent"] + refused, (generator if closed_loop else forwarder)["received"]
    lost = max(sent - received, 0)  # other stations' broadcasts are counted too
    rate = shown[1]["Rx-pps"] if closed_loop else shown[1]["Tx-pps"] * (1 - lost / sent)
    return {
        "mpps": round(rate / 1e6, 6),
        "sent": sent,
        "received": received,
        "lost": lost,
        "loss": lost / sent,
        "generator": generator,
        "forwarder": forwarder,
    }
