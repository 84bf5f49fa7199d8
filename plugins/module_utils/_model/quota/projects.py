"""Checks a list of projects offline."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ..._core.options import check_entries
from ..._core.problems import Problems, suggest
from ..._core.quantity import parse_quantity
from ..names import check_name
from ..objects import Object
from ..pods import COMPUTE
from .amounts import POD_SCOPED, amount, check_amount, check_hard, compute_keys, granted

BEST_EFFORT_TIERS = ("free", "mixed")
DEFAULT_BEST_EFFORT_PODS = 10
MOST_PROJECTS = 20000
LONGEST_DEADLINE = 2**31 - 1
NO_CNF_OVERCOMMIT = "the override would turn a cnf project's pods Burstable, and they would lose their exclusive CPUs"

# The deadlines that openshift/openshift-controller-manager gives its pods (setupActiveDeadline and
# MaxDeploymentDurationSeconds), and the fields that lower them.
_OPENSHIFT_DEADLINES = (
    ("builds", 604800, "a BuildConfig's completionDeadlineSeconds"),
    ("DeploymentConfig rollouts", 21600, "a DeploymentConfig's strategy.activeDeadlineSeconds"),
)
_SIZES = ("min", "default_requests", "defaults", "max")  # in rising order
_PAIR = {"type": "dict", "options": {name: {"type": "raw"} for name in COMPUTE}}
_ALLOWANCE = {"best_effort_pods": {"type": "int"}, "hard": {"type": "dict"}}
PROJECT_OPTIONS: dict[str, dict[str, Any]] = {
    "namespace": {"required": True},
    "tier": {"required": True, "choices": ["free", "paid", "mixed", "cnf"]},
    **_ALLOWANCE,
    **dict.fromkeys((*_SIZES, "max_ratio"), _PAIR),
    "short_lived": {
        "type": "dict",
        "options": {"max_deadline_seconds": {"type": "int", "required": True}, **_ALLOWANCE},
    },
    "overcommit": {"type": "bool"},
}


@dataclass(frozen=True)
class ShortLived:
    max_deadline_seconds: int
    best_effort_pods: int | None
    hard: dict[str, str]


@dataclass(frozen=True)
class ProjectSpec:
    """Amounts are text, and a mapping that is not given is empty."""

    namespace: str
    where: str
    tier: str
    best_effort_pods: int
    hard: dict[str, str]
    min: dict[str, str]
    default_requests: dict[str, str]
    defaults: dict[str, str]
    max: dict[str, str]
    max_ratio: dict[str, str]
    short_lived: ShortLived | None
    overcommit: bool | None


def check_projects(value: Any, where: str, problems: Problems) -> list[ProjectSpec]:
    """A project with an error is left out."""
    if isinstance(value, list) and len(value) > MOST_PROJECTS:
        problems.error(where, None, f"has {len(value)} entries", f"Give at most {MOST_PROJECTS} to one task")
        return []
    projects = []
    for path, project in check_entries(PROJECT_OPTIONS, value, where, problems, key="namespace"):
        errors_before = len(problems.errors)
        project["where"] = path
        check_tenant_namespace(project["namespace"], f"{path}.namespace", problems)
        _check_allowance(project, project["tier"], path, problems)
        _check_sizes(project, problems)
        if project["short_lived"]:
            _check_short_lived(project, problems)
        if project["best_effort_pods"] is None:
            project["best_effort_pods"] = DEFAULT_BEST_EFFORT_PODS if project["tier"] in BEST_EFFORT_TIERS else 0
        if project["tier"] == "cnf" and project["overcommit"]:
            problems.error(f"{path}.overcommit", True, NO_CNF_OVERCOMMIT, "Leave it out, or use the paid tier")
        if len(problems.errors) == errors_before:
            short_lived = project["short_lived"] and ShortLived(**project["short_lived"])
            projects.append(ProjectSpec(**{**project, "short_lived": short_lived}))
            _advise(projects[-1], problems)
            _advise_on_deadline(projects[-1], problems)
    return projects


def check_devices(projects: Sequence[ProjectSpec], offered: Collection[str], problems: Problems) -> None:
    """`offered` are the resources of the site's networks. Somebody else's policy may offer more, so this only warns."""
    for project in projects:
        for name in granted(project.hard):
            if name.startswith("openshift.io/") and name not in offered:
                reason = "is a quota on a resource that no network of the site's pools gives"
                problems.warn(f"{project.where}.hard.requests.{name}", None, reason, suggest(name, offered))


def check_tenant_namespace(name: str, where: str, problems: Problems) -> None:
    check_name(name, where, problems)
    if name in ("kube-system", "kube-public", "kube-node-lease", "openshift") or name.startswith("openshift-"):
        problems.error(where, name, "belongs to the platform, whose own pods could be refused", "Name a tenant's")


def limited(project: ProjectSpec) -> list[str]:
    """Which of CPU and memory the project bounds in any way. Its pods need a limit on those."""
    quotas = {**project.hard, **(project.short_lived.hard if project.short_lived else {})}
    return [
        name
        for name in COMPUTE
        if compute_keys(quotas, name) or any(name in getattr(project, option) for option in (*_SIZES, "max_ratio"))
    ]


def _check_allowance(allowance: dict[str, Any], tier: str, where: str, problems: Problems) -> None:
    hard = allowance["hard"] = check_hard(allowance["hard"], f"{where}.hard", problems)
    count = allowance["best_effort_pods"]
    if count is not None:
        check_amount("pods", count, f"{where}.best_effort_pods", problems)
    if count and tier not in BEST_EFFORT_TIERS:
        reason = f"the {tier} tier admits no BestEffort pods"
        problems.error(f"{where}.best_effort_pods", count, reason, "Leave it out, or use the mixed tier")
    if tier != "free":
        return
    if "pods" in hard:
        allowance["best_effort_pods"] = amount(hard.pop("pods")) // 1000
        if count not in (None, allowance["best_effort_pods"]):
            reason = "differs from hard.pods, and all pods of the free tier are BestEffort"
            problems.error(f"{where}.best_effort_pods", count, reason, "Keep one of the two")
    for key, value in list(hard.items()):
        if amount(value) and (key in POD_SCOPED or key.startswith("requests.hugepages-")):
            reason = "the free tier admits only BestEffort pods, which have no CPU, memory or huge pages"
            problems.error(f"{where}.hard.{key}", value, reason, "Leave it out, or use the mixed tier")
        elif key in POD_SCOPED:
            del hard[key]


def _check_sizes(project: Object, problems: Problems) -> None:
    where, tier = project["where"], project["tier"]
    for option in (*_SIZES, "max_ratio"):
        given = {name: value for name, value in (project[option] or {}).items() if value is not None}
        project[option] = {}
        if given and tier in BEST_EFFORT_TIERS and (tier, option) != ("mixed", "max"):
            reason = f"needs a LimitRange on CPU or memory, which leaves the {tier} tier no BestEffort pods"
            problems.error(f"{where}.{option}", given, reason, "Leave it out, or use the paid tier")
            continue
        for name, value in given.items():
            path = f"{where}.{option}.{name}"
            text = check_amount("cpu" if option == "max_ratio" else name, value, path, problems)
            if text and option == "max_ratio" and amount(text) < 1000:
                problems.error(path, value, "is below 1, and a limit is never below its request")
            elif text and not amount(text):
                problems.error(path, value, "must be above 0, which the kubelet reads as no limit", "Leave it out")
            elif text:
                project[option][name] = text
    for name in COMPUTE:
        sizes = {option: project[option][name] for option in _SIZES if name in project[option]}
        for lower, upper in combinations(sizes, 2):
            if amount(sizes[lower]) > amount(sizes[upper]):
                reason = f"is above {upper}.{name}, {sizes[upper]}"
                problems.error(f"{where}.{lower}.{name}", sizes[lower], reason, "Lower it, or raise the other")
        _check_default_request(project, name, sizes, problems)


def _check_default_request(project: Object, name: str, sizes: dict[str, str], problems: Problems) -> None:
    where, ratio = project["where"], project["max_ratio"].get(name)
    request, limit = sizes.get("default_requests"), sizes.get("defaults") or sizes.get("max")
    path = f"{where}.default_requests.{name}"
    if request and not limit:
        problems.error(path, request, "would make a request with no limit", f"Set defaults.{name} too")
    elif request and limit and project["tier"] == "cnf" and amount(request) < amount(limit):
        problems.error(path, request, f"is below the default limit, {limit}, and cnf is never overcommitted")
    elif request and limit and ratio and amount(limit) > parse_quantity(ratio) * amount(request):
        problems.error(path, request, f"is further below the default limit, {limit}, than max_ratio allows")
    if (
        ratio
        and "min" in sizes
        and "max" in sizes
        and parse_quantity(ratio) * amount(sizes["min"]) > amount(sizes["max"])
    ):
        problems.error(f"{where}.max_ratio.{name}", ratio, "is above max divided by min, which the server refuses")


def _check_short_lived(project: Object, problems: Problems) -> None:
    allowance, where = project["short_lived"], f"{project['where']}.short_lived"
    errors_before = len(problems.errors)
    _check_allowance(allowance, project["tier"], where, problems)
    seconds, hard = allowance["max_deadline_seconds"], allowance["hard"]
    if not 0 < seconds <= LONGEST_DEADLINE:
        problems.error(f"{where}.max_deadline_seconds", seconds, f"must be from 1 to {LONGEST_DEADLINE}")
    for key in hard:
        if key not in POD_SCOPED:
            reason = "cannot be counted apart for short-lived pods"
            problems.error(f"{where}.hard.{key}", None, reason, "Move it to the project's own hard")
    if len(problems.errors) > errors_before:
        return
    if not hard and allowance["best_effort_pods"] is None:
        problems.error(where, None, "allows nothing", "Give it hard or best_effort_pods")
    for name in COMPUTE:
        capped = compute_keys(project["hard"], name)
        if hard and capped and not compute_keys(hard, name):
            reason = f"does not cap {name}, so a deadline would be a way round the project's quota"
            problems.error(f"{where}.hard", hard, reason, f"Add {capped[-1]}")


def _advise(project: ProjectSpec, problems: Problems) -> None:
    where, hard = project.where, project.hard
    if project.tier == "free":
        return
    uncapped = [name for name in COMPUTE if not compute_keys(hard, name)]
    if uncapped:
        reason = f"does not cap {' or '.join(uncapped)}, so {project.namespace} may take any amount"
        problems.warn(f"{where}.hard", None, reason, f"Add {' and '.join('limits.' + name for name in uncapped)}")
    if project.overcommit and granted(hard):
        reason = f"makes the pods that use {', '.join(granted(hard))} Burstable, with no exclusive CPUs"
        problems.warn(f"{where}.overcommit", True, reason, "Use the cnf tier for DPDK")
    if project.tier == "mixed":
        return
    for name in COMPUTE:
        default, most = project.defaults.get(name), project.max.get(name)
        if most and not default:
            reason = f"is also the default, so a container of an empty pod is charged {most}"
            problems.warn(f"{where}.max.{name}", most, reason, f"Set defaults.{name}")
        for key in compute_keys(hard, name) if default else ():
            charged = default if key.startswith("limits.") else project.default_requests.get(name, default)
            if amount(charged) > amount(hard[key]):
                reason = f"is above hard.{key}, {hard[key]}, so every pod that relies on it is refused"
                problems.warn(f"{where}.defaults.{name}", charged, reason)


def _advise_on_deadline(project: ProjectSpec, problems: Problems) -> None:
    """Those pods get no exemption: only a label tells them apart, and a tenant can set that on any pod."""
    seconds = project.short_lived.max_deadline_seconds if project.short_lived else LONGEST_DEADLINE
    refused = [entry for entry in _OPENSHIFT_DEADLINES if seconds < entry[1]]
    if refused:
        pods = " and ".join(f"{what} ({default} s)" for what, default, _field in refused)
        remediation = f"If the project has any, set {' and '.join(entry[2] for entry in refused)} to at most {seconds}"
        where = f"{project.where}.short_lived.max_deadline_seconds"
        problems.warn(where, seconds, f"refuses the pods of OpenShift's {pods} at their default deadline", remediation)
