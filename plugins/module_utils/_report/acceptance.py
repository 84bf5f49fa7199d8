"""The acceptance tests' part of the report, and its wording."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._core.words import counted
from .._model.objects import Object
from .sections import Section

_FIELDS = ("name", "pool", "kind", "settings", "status", "results", "earlier")


def acceptance_section(tests: Any) -> Section:
    if not isinstance(tests, list) or not tests:
        return Section("No test was run", looked=False)
    section = Section(items=[{name: test.get(name) for name in _FIELDS} for test in tests])
    results = [(test, result) for test in section.items for result in test["results"]]
    for test, result in results:
        if result["status"] in ("failed", "unknown"):
            section.add(result["status"], test["kind"], result_title(test, result), ". ".join(result["reasons"]))
    passed = sum(result["status"] == "ok" for _test, result in results)
    section.looked = any(result["figures"] for _test, result in results)
    section.note = f"{passed} of {counted(len(results), 'result')} passed" if section.looked else "Nothing was measured"
    return section


def result_title(test: Object, result: Object) -> str:
    return f"{test['name']} on {result['subject']}"


def acceptance_cases(document: Object) -> dict[str, str]:
    """The figures of each result, by its title."""
    return {
        result_title(test, result): "; ".join(filter(None, [figures_text(test, result), change_text(test, result)]))
        for test in document.get("acceptance") or []
        for result in test["results"]
    }


def acceptance_lines(document: Object, most: int) -> Iterator[str]:
    cases = acceptance_cases(document)
    for test in document.get("acceptance") or []:
        yield f"Test {test['name']}: {method_text(test)}; {thresholds_text(test)}"
        for result in worst_first(test)[:most]:
            yield f"  {result['subject']}: {result['status'].replace('_', ' ')}; {cases[result_title(test, result)]}"
        if (more := len(test["results"]) - most) > 0:
            yield f"  and {more} more"


def worst_first(test: Object) -> list[Object]:
    def rank(result: Object) -> tuple[Any, ...]:
        figures = result["figures"] or {}
        order = ("failed", "unknown", "not_checked", "ok").index(result["status"])
        return order, -figures.get("max_us", 0), -figures.get("loss", 0), figures.get("mpps", 0)

    return sorted(test["results"], key=rank)


def method_text(test: Object) -> str:
    settings = test["settings"]
    if test["kind"] == "latency":
        priority = f"real-time priority {settings['priority']}" if settings["priority"] else "no real-time priority"
        return f"{settings['tool']} for {settings['seconds']} s at {priority}"
    path = settings["network"] or f"the virtual device {settings['vdev']}"
    if settings["mode"] == "closed_loop":
        loop = f"a closed loop of {settings['in_flight']} packets"
    else:
        loop = "an open loop at " + ("a capped rate" if settings["capped"] else "full speed, where loss is not judged")
    return f"testpmd for {settings['seconds']} s over {path}, with {settings['frame_bytes']}-byte frames in {loop}"


def thresholds_text(test: Object) -> str:
    settings = test["settings"]
    words = {
        "max_us": lambda limit: f"at most {limit:.10g} us",
        "min_mpps": lambda limit: f"at least {limit:g} Mpps",
        "max_loss": lambda limit: f"at most {percent(limit)} lost" if limit else "no loss",
        "pass_when": str,
    }
    return "wanted " + ", ".join(word(settings[key]) for key, word in words.items() if settings.get(key) is not None)


def figures_text(test: Object, result: Object) -> str:
    figures = result["figures"]
    if not figures:
        return "nothing was measured"
    if test["kind"] == "latency":
        return f"{figures['max_us']} us at worst, on CPU {figures['worst_cpu']}"
    return f"{figures['mpps']:.4g} Mpps, {figures['lost']:,} of {figures['sent']:,} packets lost"


def change_text(test: Object, result: Object) -> str:
    now, before = result["figures"], result.get("earlier")
    if not before:
        return ""
    if test["kind"] == "latency":
        change = f"{now['max_us'] - before['max_us']:+.0f} us from {before['max_us']:.0f} us"
    else:
        share = f"{100 * (now['mpps'] / before['mpps'] - 1):+.1f}%" if before["mpps"] else "up" if now["mpps"] else "as"
        change = f"{share} from {before['mpps']:.4g} Mpps with {percent(before['loss'])} lost"
    same = before["subject"] == result["subject"]
    return f"{change} before" if same else f"{change} on {before['subject']}, the worst before"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"
