"""Finds in an earlier report what each result is to be compared with."""

from __future__ import annotations

import json
from pathlib import Path

from .._core.problems import Problems
from .._model.objects import Object

_MOST_BYTES = 128 * 2**20
_KEPT = {"latency": ("max_us", "avg_us"), "forwarding": ("mpps", "loss", "lost")}
# With another value of one of these, the figures would differ on the same node.
_CONDITIONS = ("tool", "seconds", "cpus", "priority", "network", "vdev", "mode", "in_flight", "frame_bytes", "args")


def read_baseline(path: str, where: str, problems: Problems) -> dict[tuple[str, str], Object]:
    """By name and kind, each test that has figures."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            problems.error(where, path, f"is larger than the limit of {_MOST_BYTES >> 20} MiB")
            return {}
        document = json.loads(content)
        tests = {(test["name"], test["kind"]): _kept(test, document) for test in document["acceptance"]}
    except OSError as error:
        problems.error(where, path, f"cannot be read: {error.strerror}")
    except (ValueError, LookupError, TypeError, RecursionError):
        remediation = "Name the file that accept_cnf.yml wrote, whose name ends in accept.json"
        problems.error(where, path, "is not the JSON report of an acceptance run", remediation)
    else:
        return {key: test for key, test in tests.items() if test["figures"]}
    return {}


def _kept(test: Object, document: Object) -> Object:
    measured = (result for result in test["results"] if result["figures"])
    figures = {one["subject"]: {key: float(one["figures"][key]) for key in _KEPT[test["kind"]]} for one in measured}
    run = {"generated_at": str(document["generated_at"]), "openshift_version": document["openshift_version"]}
    return {"run": run, "settings": dict(test["settings"]), "figures": figures}


def compare(test: Object, earlier: Object) -> None:
    """An upgrade replaces a hosted cluster's nodes, so a new node or pair is compared with the worst earlier one."""
    before = earlier["figures"]
    worst = max(
        before, key=lambda name: [before[name].get("max_us"), before[name].get("loss"), -before[name].get("mpps", 0)]
    )
    changed = [key for key in _CONDITIONS if test["settings"].get(key) != earlier["settings"].get(key)]
    test["earlier"] = {**earlier["run"], "other_settings": changed}
    for result in test["results"]:
        subject = result["subject"] if result["subject"] in before else worst
        result["earlier"] = {"subject": subject, **before[subject]} if result["figures"] else None
