"""The labels and annotations of a project's namespace. They are a stored format, which the admission policies read."""

from __future__ import annotations

from ..objects import ANNOTATION_PREFIX, Object, annotations_of, labels_of
from ..pods import COMPUTE
from .amounts import amount, granted
from .projects import ProjectSpec, limited

TIER = ANNOTATION_PREFIX + "tier"
LIMITED = ANNOTATION_PREFIX + "limited"
GRANTED = ANNOTATION_PREFIX + "granted"
MAX_PREFIX = ANNOTATION_PREFIX + "max-"
MAX_DEADLINE = ANNOTATION_PREFIX + "max-deadline-seconds"
RULES = (LIMITED, GRANTED, *(MAX_PREFIX + name for name in COMPUTE), MAX_DEADLINE)
# Says which option opted the namespace in: `project` or `opt_in`. Absent if somebody else did.
OPTED_IN_BY = ANNOTATION_PREFIX + "opted-in-by"

OPT_IN = "clusterresourceoverrides.admission.autoscaling.openshift.io/enabled"
RUN_LEVEL = "openshift.io/run-level"


def rules(project: ProjectSpec) -> dict[str, str]:
    found = {
        LIMITED: ",".join(limited(project)),
        GRANTED: ",".join(granted(project.hard)),
        MAX_DEADLINE: str(project.short_lived.max_deadline_seconds) if project.short_lived else "",
        **{MAX_PREFIX + name: value for name, value in project.max.items()},
    }
    return {key: value for key, value in found.items() if value}


def label_project(namespace: Object, project: ProjectSpec) -> None:
    """Edits a Namespace so that it has the project's tier, rules and choice of overcommit."""
    wanted, present = rules(project), annotations_of(namespace)
    _set(namespace, "labels", TIER, project.tier)
    for key in RULES:
        if not _same_rule(key, present.get(key), wanted.get(key)):
            _set(namespace, "annotations", key, wanted.get(key))
    label_overcommit(namespace, project)


def unlabel_project(namespace: Object) -> None:
    _set(namespace, "labels", TIER, None)
    for key in RULES:
        _set(namespace, "annotations", key, None)
    if annotations_of(namespace).get(OPTED_IN_BY) == "project":
        opt_out(namespace)


def label_overcommit(namespace: Object, project: ProjectSpec) -> None:
    """A project that does not say leaves alone an opt-in that came from elsewhere."""
    ours = annotations_of(namespace).get(OPTED_IN_BY) == "project"
    if project.overcommit:
        opt_in(namespace, "project")
    elif project.overcommit is False or project.tier == "cnf" or ours:
        opt_out(namespace)


def is_opted_in(namespace: Object) -> bool:
    return labels_of(namespace).get(OPT_IN) == "true"


def is_exempt(namespace: Object) -> bool:
    return labels_of(namespace).get(RUN_LEVEL) in ("0", "1")


def opt_in(namespace: Object, option: str) -> None:
    if not is_opted_in(namespace):
        _set(namespace, "labels", OPT_IN, "true")
        _set(namespace, "annotations", OPTED_IN_BY, option)


def opt_out(namespace: Object) -> None:
    if is_opted_in(namespace):
        _set(namespace, "labels", OPT_IN, None)
    _set(namespace, "annotations", OPTED_IN_BY, None)


def _same_rule(key: str, present: str | None, wanted: str | None) -> bool:
    if present == wanted:
        return True
    try:
        return key.removeprefix(MAX_PREFIX) in COMPUTE and amount(str(present)) == amount(str(wanted))
    except ValueError:
        return False


def _set(item: Object, section: str, key: str, value: str | None) -> None:
    # An emptied section stays: as a merge patch, its removal would take what others added meanwhile.
    if value is not None:
        item["metadata"].setdefault(section, {})[key] = value
    elif key in item["metadata"].get(section, {}):
        del item["metadata"][section][key]
