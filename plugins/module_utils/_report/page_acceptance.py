"""The acceptance tests on the page: a histogram for each node, and a row for each pair."""

from __future__ import annotations

import bisect
import math
from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element

from .._model.objects import Object
from .acceptance import change_text, figures_text, method_text, percent, thresholds_text, worst_first
from .markup import badge, folded, grid, long_grid, tag

ACCEPTANCE_STYLE = """
.test + .test { margin-top: 22px; } .test h3 { font-size: 16px; } .test h3 .badge { margin-right: 8px; }
.test .columns { gap: 14px 32px; } .test .columns, .test > .scroll { margin-top: 10px; }
.plot { padding-top: 8px; border-top: 1px solid var(--line); } .plot figcaption strong { margin: 0 8px; }
.plot svg { display: block; width: 100%; max-width: 620px; margin-top: 4px; }
.plot text { fill: var(--soft); font-size: 11px; } .plot line { stroke: var(--line); }
.plot rect { fill: var(--pod); } .plot rect.over { fill: var(--bad); }
.plot line.limit { stroke: var(--ink); stroke-dasharray: 4 3; } .plot text.limit { fill: var(--ink); }
.plot .rest { fill-opacity: 0.35; } .plot .worst { fill: var(--ink); }
"""
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 540, 44, 520, 34, 150
_LAST_BUCKET = 1024  # holds all that is slower too
_BARS_PER_DOUBLING = 4
_SHOWN = 12
_RAISED = str.maketrans("0123456789", "\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079")


def acceptance_part(tests: list[Object]) -> list[Element]:
    return [
        tag(
            "div.test",
            tag("h3", badge(test["status"]), test["name"], tag("small", f"pool {test['pool']}")),
            tag("p", f"{method_text(test)}; {thresholds_text(test)}"),
            _comparison(test["earlier"]),
            _latency(test) if test["kind"] == "latency" else _forwarding(test),
        )
        for test in tests
    ]


def _comparison(earlier: Object | None) -> Element | None:
    if not earlier:
        return None
    other = f", which had other values of {', '.join(earlier['other_settings'])}" if earlier["other_settings"] else ""
    when = earlier["generated_at"].replace("T", " ").replace("Z", " UTC")
    version = f" on OpenShift {earlier['openshift_version']}" if earlier["openshift_version"] else ""
    return tag("p.note", f"Compared with the run of {when}{version}{other}")


def _forwarding(test: Object) -> list[Element]:
    looped = test["settings"]["mode"] == "closed_loop"
    header = ["Result", "Generator to forwarder", "Rate", "Sent", "At the forwarder", *["Came back"] * looped, "Lost"]

    def row(result: Object) -> list[Any]:
        figures, cells = result["figures"], ["not measured", *["\u2013"] * (len(header) - 3)]
        if figures:
            counts = [figures["sent"], figures["forwarder"]["received"], *[figures["received"]] * looped]
            lost = f"{figures['lost']:,}\u00a0({percent(figures['loss'])})"
            cells = [f"{figures['mpps']:.4g}\u00a0Mpps", *(f"{count:,}" for count in counts), lost]
        return [
            badge(result["status"]),
            result["subject"],
            *cells,
            *[change_text(test, result)] * bool(test["earlier"]),
        ]

    rows: list[Any] = list(map(row, worst_first(test)))
    return long_grid([*header, *["Change"] * bool(test["earlier"])], rows, _SHOWN, "pairs")


def _latency(test: Object) -> list[Element]:
    """The plots of one test have the same axes, so that nodes can be compared."""
    measured, limit = [one["figures"] for one in test["results"] if one["figures"]], test["settings"]["max_us"]
    slowest = max([10, limit or 0, *(figures["max_us"] for figures in measured)])
    decades = math.ceil(math.log10(max([10, *(figures["samples"] for figures in measured)])))
    plots = [_node(test, result, 1.5 * slowest, decades) for result in worst_first(test)]
    rest = [folded(f"{len(plots) - _SHOWN} more nodes", tag("div.columns", plots[_SHOWN:]))] if plots[_SHOWN:] else []
    return [tag("div.columns", plots[:_SHOWN]), *rest]


def _node(test: Object, result: Object, widest: float, decades: int) -> Element:
    figures = result["figures"]
    caption = tag("figcaption", badge(result["status"]), tag("strong", result["subject"]), figures_text(test, result))
    if not figures:
        return tag("figure.plot", caption)
    rows = [(one["cpu"], one["min_us"], f"{one['avg_us']:.2f}", one["max_us"]) for one in figures["per_cpu"]]
    facts = f"{figures['samples']:,} samples on CPUs {figures['cpus']}; kernel {figures['kernel']}"
    return tag(
        "figure.plot",
        caption,
        tag("p", tag("em", "Change: "), change) if (change := change_text(test, result)) else None,
        _histogram(figures, test["settings"]["max_us"], widest, decades),
        folded(facts, grid(("CPU", "Least (us)", "Mean (us)", "Worst (us)"), rows)),
    )


def bars(figures: Object, limit: float | None) -> list[tuple[int, int, int]]:
    """The first and last microsecond of each bar, and its samples. Only the last bucket's bar can span the limit."""
    steps = range(_BARS_PER_DOUBLING * int(math.log2(_LAST_BUCKET)) + 1)
    starts = {0, *(round(2 ** (step / _BARS_PER_DOUBLING)) for step in steps), min(int(limit or 0) + 1, _LAST_BUCKET)}
    edges, counts = [*sorted(starts), max(figures["max_us"], _LAST_BUCKET) + 1], Counter[int]()
    for bucket in figures["histogram"]:
        counts[bisect.bisect(edges, bucket["us"], hi=len(edges) - 1) - 1] += bucket["count"]
    return [(edges[at], edges[at + 1] - 1, count) for at, count in sorted(counts.items())]


def _histogram(figures: Object, limit: float | None, widest: float, decades: int) -> Element:
    """Both axes are logarithmic: one slow sample among a billion decides the test, and has to be seen."""

    def x(us: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log((us + 1) / 0.5) / math.log((widest + 1) / 0.5), 1)

    def y(count: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (math.log10(count) + 0.5) / (decades + 0.5), 1)

    def shape(spec: str, *content: Any, **place: Any) -> Element:
        return tag(spec, *content, **{key.replace("_", "-"): str(value) for key, value in place.items()})

    parts = [shape("line", x1=_LEFT, x2=_RIGHT, y1=_BOTTOM, y2=_BOTTOM)]
    for power in range(0, decades + 1, 3):
        label = f"{10**power:,}" if power < 6 else f"10{str(power).translate(_RAISED)}"
        parts.append(shape("line", x1=_LEFT, x2=_RIGHT, y1=y(10**power), y2=y(10**power)))
        parts.append(shape("text", label, x=_LEFT - 6, y=y(10**power) + 4, text_anchor="end"))
    for us in (10**power for power in range(int(math.log10(widest)) + 1)):
        parts.append(shape("line", x1=x(us), x2=x(us), y1=_BOTTOM, y2=_BOTTOM + 4))
        parts.append(shape("text", f"{us:,} us", x=x(us), y=_BOTTOM + 16, text_anchor="middle"))
    for first, last, count in bars(figures, limit):
        left, right = x(first - 0.5), x(last + 0.5)
        title = tag("title", f"{first if first == last else f'{first} to {last}'} us: {count:,} samples")
        box = {
            "x": left,
            "y": y(count),
            "width": f"{max(right - left - 0.6, 1):.1f}",
            "height": f"{_BOTTOM - y(count):.1f}",
        }
        kind = "rect" + (".over" if limit and first > limit else "") + (".rest" if first == _LAST_BUCKET else "")
        parts.append(shape(kind, title, **box))
        if first == _LAST_BUCKET:
            parts.append(shape("text", f"{count:,} in all", x=right, y=y(count) - 4, text_anchor="end"))

    def marker(spec: str, us: float, words: str, height: int) -> Element:
        before_limit = limit and us < limit and x(us) > _WIDTH / 4  # its words would cross the limit's line
        anchor, shift = ("end", -8) if before_limit or x(us) > _WIDTH * 2 / 3 else ("start", 8)
        return shape(spec, words, x=x(us) + shift, y=height, text_anchor=anchor)

    if limit:
        parts.append(shape("line.limit", x1=x(limit + 0.5), x2=x(limit + 0.5), y1=2, y2=_BOTTOM))
        parts.append(marker("text.limit", limit, f"limit {limit:,.10g} us", 11))
    worst = figures["max_us"]
    parts.append(shape("path.worst", d=f"M{x(worst)} {_TOP - 4} l-5 -9 h10 z"))
    parts.append(marker("text.worst", worst, f"worst {worst:,} us", _TOP - 6))
    parts.append(shape("text", "samples", x=0, y=_TOP - 12))
    label = f"Latency histogram. The worst sample is {worst} us."
    return shape("svg", parts, viewBox=f"0 0 {_WIDTH} {_BOTTOM + 22}", role="img", aria_label=label)
