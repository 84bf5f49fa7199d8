"""The rules on PodDisruptionBudgets, which decide whether a node can be drained, and at what cost."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from ..objects import Object, name_of
from ..selectors import selects
from ..workload.templates import Template, dig, title_of
from .pods import Workload
from .verdicts import Edit, Verdict, broken, not_applicable

_KIND = "PodDisruptionBudget"
_LIMITS = ("minAvailable", "maxUnavailable")


def _replicated(template: Template) -> bool:
    return template.owner["kind"] in ("Deployment", "StatefulSet") and bool(template.replicas)


def has_replicas(workload: Workload) -> Verdict | None:
    if workload.unseen or any(map(_replicated, workload.templates)):
        return None
    return not_applicable("It has no Deployment or StatefulSet with a pod")


def _covers(budget: Object, template: Template) -> bool:
    """Without a selector a budget covers no pod. Nor does one that the API server will refuse for its selector."""
    try:
        return selects(budget["spec"]["selector"], template.pod["metadata"]["labels"])
    except (LookupError, TypeError, AttributeError):
        return False


def _budgets(workload: Workload, template: Template) -> list[tuple[Workload, Object]]:
    """Each with the workload that brings it."""
    found = ((other, one) for other in workload.neighbours for one in other.spec.manifests if one["kind"] == _KIND)
    return [(other, one) for other, one in found if _covers(one, template)] if _replicated(template) else []


def _may_go(budget: Object, pods: int, rounded: Callable[[Fraction], int]) -> int | None:
    """How many of the pods it lets go at once. None if it does not have exactly one limit that can be read."""
    limits = [(key, str(budget["spec"][key])) for key in _LIMITS if key in budget["spec"]]
    if len(limits) != 1 or not re.fullmatch("[0-9]{1,9}%?", limits[0][1]):
        return None
    [(key, text)] = limits
    count = rounded(Fraction(int(text[:-1]) * pods, 100)) if text.endswith("%") else int(text)
    return pods - count if key == "minAvailable" else count


def _of_a_zone(workload: Workload, pods: int) -> int:
    """The most pods that are in one zone, if there are several."""
    return math.ceil(pods / workload.zones) if workload.zones > 1 else 0


def _mended(workload: Workload, template: Template, holder: Workload, budget: Object | None) -> list[Edit]:
    """A single pod can be either kept or drained, so it needs a second."""
    pods = max(template.count(None), 2)
    limit = {"maxUnavailable": _of_a_zone(workload, pods) or 1}
    edits = [Edit(workload.spec.where, {"spec": {"replicas": 2}}, template.title)] if template.replicas == 1 else []
    if budget:
        other = {"minAvailable": None} if "minAvailable" in budget["spec"] else {}
        return [*edits, Edit(holder.spec.where, {"spec": {**limit, **other}}, title_of(budget))]
    spec = {**limit, "selector": dig(template.owner, "spec", "selector")}
    made = {"apiVersion": "policy/v1", "kind": _KIND, "metadata": {"name": name_of(template.owner)}, "spec": spec}
    return [*edits, Edit(workload.spec.where, made)]


def has_budget(workload: Workload, template: Template) -> Iterator[Verdict]:
    budgets, pods = _budgets(workload, template), template.count(None)
    if _replicated(template) and not budgets:
        yield broken(f"{template.title} has no {_KIND}", *_mended(workload, template, workload, None))
    for holder, budget in budgets:
        going, least = _may_go(budget, pods, round), _of_a_zone(workload, pods)  # certsuite rounds half to even
        if going is None:
            flaw = "needs one of minAvailable and maxUnavailable, as a number or a percentage"
        elif going >= pods:
            flaw = f"lets all pods of {template.title} go at once"
        elif going < 0:
            flaw = f"keeps more pods than the {pods} of {template.title}"
        elif going < least:
            flaw = f"lets {going} of the pods of {template.title} go, and one of {workload.zones} zones has {least}"
        else:
            continue
        yield broken(f"{title_of(budget)} {flaw}", *_mended(workload, template, holder, budget))


def allows_drain(workload: Workload, template: Template) -> Iterator[Verdict]:
    """As Kubernetes counts: over all the pods that a budget covers, with percentages rounded up."""
    budgets = _budgets(workload, template)
    if len(budgets) > 1:
        titles = " and ".join(title_of(budget) for _holder, budget in budgets)
        yield broken(f"{titles} cover {template.title}, and Kubernetes evicts no such pod", advice="Keep one of them")
    for holder, budget in budgets if len(budgets) == 1 else ():
        covered = (one for other in workload.neighbours for one in other.templates if _covers(budget, one))
        if (_may_go(budget, sum(one.count(None) for one in covered if _replicated(one)), math.ceil) or 0) < 1:
            message = f"{title_of(budget)} lets no pod of {template.title} go, so a drain of its node never ends"
            yield broken(message, *_mended(workload, template, holder, budget))
