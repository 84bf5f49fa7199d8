"""What a namespace's LimitRanges and ResourceQuotas make of a workload: a project's as planned, or the live ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ..._core.quantity import parse_quantity
from ..objects import Object, name_of
from ..pods import COMPUTE, PAGES_PREFIX, all_containers, amounts, format_amount, has_ended, pod_total, qos_class
from ..profile.fields import listed
from ..quota.amounts import granted
from ..quota.manifests import limit_range_for, quotas_for
from ..quota.projects import ProjectSpec
from .answers import Answers
from .placement import PREFERRED, REQUIRED
from .surge import REMEDIATION, needs_a_spare_place
from .templates import Template, dig

OVER_QUOTA = "exceeded quota"  # the server's words


@dataclass
class Policy:
    """`project` is the site's, if the namespace has one. `taken` is what others use, by quota and key."""

    limit_ranges: list[Object] = field(default_factory=list)
    quotas: list[Object] = field(default_factory=list)
    project: ProjectSpec | None = None
    taken: dict[tuple[str, str], Fraction] = field(default_factory=dict)
    _surging: list[tuple[Template, int, Answers]] = field(default_factory=list)

    @classmethod
    def of_project(cls, project: ProjectSpec | None) -> Policy:
        limits = limit_range_for(project) if project else None
        return cls([limits] if limits else [], quotas_for(project), project) if project else cls()

    @classmethod
    def of_namespace(cls, limit_ranges: list[Object], quotas: list[Object], own_pods: list[Object]) -> Policy:
        """The workloads' own pods give way to the new ones, so what they use does not count."""
        policy = cls(limit_ranges, quotas)
        for quota in quotas:
            own = [pod["spec"] for pod in own_pods if not has_ended(pod) and _matches(quota, pod["spec"])]
            for key, used in (dig(quota, "status", "used") or {}).items():
                rest = parse_quantity(used) - sum(_charge(spec, key) for spec in own)
                policy.taken[name_of(quota), key] = max(rest, Fraction(0))
        return policy

    def _limits(self) -> list[Object]:
        entries = (entry for found in self.limit_ranges for entry in dig(found, "spec", "limits") or [])
        return [entry for entry in entries if entry["type"] == "Container"]

    def set_defaults(self, spec: Object) -> None:
        for container in all_containers(spec):
            resources = container.setdefault("resources", {})
            resources["requests"] = {**resources.get("limits", {}), **resources.get("requests", {})}
            for entry in self._limits():
                resources["limits"] = {**entry.get("default", {}), **resources.get("limits", {})}
                resources["requests"] = {**entry.get("defaultRequest", {}), **resources["requests"]}

    def check(self, template: Template, pods: int, findings: Answers) -> None:
        for container in all_containers(template.spec):
            for check, reason, remediation in (*_invalid(container), *self._out_of_range(container)):
                findings.add(
                    "error", "admitted", check, template.title, f"container {container['name']} {reason}", remediation
                )
        for reason, remediation in (*self._ungranted(template.spec), *self._over_quota(template, pods)):
            findings.add("error", "admitted", "quota", template.title, reason, remediation)
        if needs_a_spare_place(template.owner, pods):
            self._surging.append((template, pods, findings))

    def check_hook(self, template: Template, pods: int, findings: Answers, certain: bool) -> None:
        """Hooks run one at a time and then free their quota. All but pre-install hooks run beside the workload."""
        replace(self, taken={}).check(template, pods, findings)
        if template.hook != {"pre-install"}:
            for reason, remediation in replace(self, taken=dict(self.taken))._over_quota(template, pods):
                findings.add(
                    "error" if certain else "warning", "admitted", "quota", template.title, reason, remediation
                )

    def finish(self) -> None:
        """Once all pods are charged, it shows whether a rolling update has quota for its one more."""
        for template, pods, findings in self._surging:
            for quota in (quota for quota in self.quotas if _matches(quota, template.spec)):
                for key, hard in quota["spec"]["hard"].items():
                    new, taken = _charge(template.spec, key), self.taken[name_of(quota), key]
                    free, old = parse_quantity(hard) - taken, template.replaces
                    freed = pods * (new - (_charge(old, key) if old and _matches(quota, old) else 0))
                    stuck = old is not None and new > free + freed
                    if new and free >= 0 and (stuck or new > free):
                        reason = (
                            f"{'this' if stuck else 'a rolling'} update would never start: it needs "
                            f"{format_amount(key, new)} of {key} for one more pod, and quota {name_of(quota)} is full"
                        )
                        enough = taken + new - (freed if stuck and freed < 0 else 0)
                        remediation = f"{REMEDIATION}, or raise {key} to {format_amount(key, enough)}"
                        findings.add(
                            "error" if stuck else "warning", "admitted", "surge", template.title, reason, remediation
                        )

    def _out_of_range(self, container: Object) -> Iterator[tuple[str, str, str]]:
        requests, limits = amounts(container, "requests"), amounts(container, "limits")
        for entry in self._limits():
            for name, most in entry.get("max", {}).items():
                if limits.get(name, 0) > parse_quantity(most):
                    reason = f"has a {name} limit of {format_amount(name, limits[name])}, over the maximum of {most}"
                    yield "limit_range", reason, "Lower it, or raise the project's max"
            for name, least in entry.get("min", {}).items():
                if requests.get(name, 0) < parse_quantity(least):
                    yield "limit_range", f"requests less {name} than the minimum of {least}", "Request more"

    def _ungranted(self, spec: Object) -> Iterator[tuple[str, str]]:
        for name, amount in pod_total(spec, "requests").items():
            if self.project and amount and _is_exact(name) and name not in granted(self.project.hard):
                yield f"project {self.project.namespace} is given no {name}", f"Add requests.{name} to its hard"

    def _over_quota(self, template: Template, pods: int) -> Iterator[tuple[str, str]]:
        for quota in self.quotas:
            for key, hard in dig(quota, "spec", "hard").items() if _matches(quota, template.spec) else ():
                yield from _unstated(template.spec, quota, key)
                need, taken = _charge(template.spec, key) * pods, self.taken.get((name_of(quota), key), Fraction(0))
                if template.owner["kind"] != "CronJob":
                    self.taken[name_of(quota), key] = taken + need
                if need and taken + need > parse_quantity(hard):
                    who = "its pod needs" if pods == 1 else f"its {pods} pods need"
                    rest = f", of which other pods take {format_amount(key, taken)}" if taken else ""
                    reason = (
                        f"{who} {format_amount(key, need)} of {key}, and quota {name_of(quota)} allows {hard}{rest}"
                    )
                    yield reason, f"Raise {key} to {format_amount(key, taken + need)}, or ask for less"


def _is_exact(name: str) -> bool:
    """Pages and devices cannot be overcommitted."""
    return name.startswith(PAGES_PREFIX) or "/" in name


def _invalid(container: Object) -> Iterator[tuple[str, str, str]]:
    requests, limits = amounts(container, "requests"), amounts(container, "limits")
    for name, request in requests.items():
        asked = f"requests {format_amount(name, request)} of {name}"
        if _is_exact(name) and limits.get(name) != request:
            yield "resources", f"{asked} without an equal limit", "Set the limit to the request"
        elif request > limits.get(name, request):
            reason = f"{asked}, over its own or the default limit of {format_amount(name, limits[name])}"
            yield "resources", reason, "Set a limit of at least the request"
        elif name.startswith(PAGES_PREFIX):
            try:
                whole = not request % parse_quantity(name.removeprefix(PAGES_PREFIX))
            except (ValueError, ZeroDivisionError):
                whole = False
            if not whole:
                yield "resources", f"{asked}, which is not whole pages", "Give a size, such as hugepages-1Gi: 2Gi"


def _unstated(spec: Object, quota: Object, key: str) -> Iterator[tuple[str, str]]:
    side, name = _side_and_name(key)
    for container in all_containers(spec) if name in COMPUTE and not spec.get("resources") else ():
        if name not in amounts(container, side):
            yield f"container {container['name']} has no {side}.{name}, which quota {name_of(quota)} demands", "Set it"


def _side_and_name(key: str) -> tuple[str, str]:
    side = "limits" if key.startswith("limits.") else "requests"
    return side, key.removeprefix(f"{side}.")


def _charge(spec: Object, key: str) -> Fraction:
    side, name = _side_and_name(key)
    return Fraction(1) if key in ("pods", "count/pods") else pod_total(spec, side).get(name, Fraction(0))


def _matches(quota: Object, spec: Object) -> bool:
    """The scopes that a pod can be in (kubernetes, pkg/quota/v1/evaluator/core/pods.go)."""
    priority_class = spec.get("priorityClassName")
    held = {
        "BestEffort" if qos_class(spec) == "BestEffort" else "NotBestEffort",
        "Terminating" if "activeDeadlineSeconds" in spec else "NotTerminating",
        *(["PriorityClass"] if priority_class else []),
        *(["CrossNamespacePodAffinity"] if _looks_at_other_namespaces(spec) else []),
    }
    terms = [{"scopeName": scope, "operator": "Exists"} for scope in dig(quota, "spec", "scopes") or []]
    for term in terms + (dig(quota, "spec", "scopeSelector", "matchExpressions") or []):
        found = priority_class in term["values"] if term.get("values") else term["scopeName"] in held
        if found != (term["operator"] in ("Exists", "In")):
            return False
    return bool(dig(quota, "spec", "hard"))


def _looks_at_other_namespaces(spec: Object) -> bool:
    kinds = [dig(spec, "affinity", kind) for kind in ("podAffinity", "podAntiAffinity")]
    terms = [term for kind in kinds for when in (REQUIRED, PREFERRED) for term in listed(kind, when)]
    terms = [term.get("podAffinityTerm", term) for term in terms]
    return any(dig(term, "namespaces") or dig(term, "namespaceSelector") is not None for term in terms)
