"""Plans which namespaces are opted in to the override, and refuses ratios that would break one of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ..._core.plan import Change
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.edits import plan_edit
from ..._kube.namespaces import by_namespace, read_namespaces
from ..._model.earlier import Earlier
from ..._model.objects import Object, annotations_of, is_ours, is_terminating, labels_of, name_of
from ..._model.quota.labels import OPT_IN, OPTED_IN_BY, TIER, is_exempt, is_opted_in, label_overcommit, opt_in, opt_out
from ..._model.quota.override import OverrideSettings
from ..._model.quota.projects import NO_CNF_OVERCOMMIT, ProjectSpec
from ..._model.quota.ratio_checks import check_limits, check_project, rejections
from ..._model.resources import LIMIT_RANGE, NAMESPACE
from .state import limits_of
from .webhook import PROBE_NAMESPACE


def _read(task: Task, client: Client, named: Sequence[str] = ()) -> dict[str, Object]:
    """The named namespaces and those that are opted in, as a preflight's earlier stages will leave them."""
    found = client.stream(NAMESPACE, labels=f"{OPT_IN}=true")
    live = {name_of(item): item for item in found if name_of(item) != PROBE_NAMESPACE and not is_terminating(item)}
    live.update(read_namespaces(client, named))
    earlier = Earlier(task)
    coming = {name: earlier.leaves(NAMESPACE, name, live.get(name)) for name in (*named, *live)}
    return {name: item for name, item in coming.items() if item}


class Opting:
    """Making one reads and checks. `plan_out` and `plan_in` are apart, since only the second needs the webhook."""

    def __init__(self, task: Task, client: Client, settings: OverrideSettings, projects: Sequence[ProjectSpec]) -> None:
        self._task, self._client, self._settings = task, client, settings
        self._projects = {project.namespace: project for project in projects}
        wanted = [*settings.opt_in, *(name for name, project in self._projects.items() if project.overcommit)]
        self._found = _read(task, client, wanted)
        self._leaving = [name for name, item in self._found.items() if is_opted_in(item) and self._leaves(item)]
        self._joining: list[str] = []
        for name in settings.opt_in:
            if name not in self._found:
                task.problems.error(f"{settings.prefix}opt_in", name, "is not a namespace of the cluster")
        staying = [name for name in self._found if name not in self._leaving]
        for name, limit_ranges in by_namespace(client, LIMIT_RANGE, staying).items():
            self._check(self._found[name], limit_ranges)

    @property
    def names(self) -> list[str]:
        """The namespaces that are opted in once the plan is carried out."""
        present = {name for name, item in self._found.items() if is_opted_in(item)}
        return sorted(present.difference(self._leaving).union(self._joining))

    @property
    def staying(self) -> list[str]:
        """The namespaces that are opted in now, and stay so."""
        return sorted(set(self.names).difference(self._joining))

    def plan_out(self) -> list[Change]:
        changes = [plan_edit(self._task.plan, self._client, NAMESPACE, self._found[n], opt_out) for n in self._leaving]
        return [change for change in changes if change]

    def plan_in(self) -> dict[str, Change]:
        changes = {}
        for name in self._joining:
            edit = partial(opt_in, option="project" if name in self._projects else "opt_in")
            change = plan_edit(self._task.plan, self._client, NAMESPACE, self._found[name], edit)
            if change:
                changes[name] = change
        return changes

    def _leaves(self, namespace: Object) -> bool:
        name = name_of(namespace)
        if name not in self._projects:
            return name in self._settings.opt_out
        after = {"metadata": {"labels": dict(labels_of(namespace)), "annotations": dict(annotations_of(namespace))}}
        label_overcommit(after, self._projects[name])
        return name in self._settings.opt_out or not is_opted_in(after)

    def _check(self, namespace: Object, limit_ranges: list[Object]) -> None:
        name, percents, problems = name_of(namespace), self._settings.percents, self._task.problems
        project, limits = self._projects.get(name), limits_of(limit_ranges)
        named = name in self._settings.opt_in
        where = f"{self._settings.prefix}opt_in" if named else f"Namespace {name}"
        is_cnf = labels_of(namespace).get(TIER) == "cnf"
        if is_exempt(namespace):
            problems.warn(where, None, f"the webhook passes over {name}, whose openshift.io/run-level is 0 or 1")
        elif project:
            foreign = limits_of([item for item in limit_ranges if not is_ours(item)])
            check_project(percents, project, foreign, problems.error, problems)
        elif is_cnf:
            problems.error(where, name, NO_CNF_OVERCOMMIT, "Put it in opt_out")
        else:
            check_limits(percents, limits, name, where, problems.error, problems)
        # A project whose present tier is in the way is opted in by quota_policy, together with its new tier.
        if not is_opted_in(namespace) and (named or not (is_cnf or rejections(percents, limits))):
            self._joining.append(name)


def plan_release(
    task: Task, client: Client, projects: Sequence[ProjectSpec], settings: OverrideSettings
) -> tuple[list[Change], list[str]]:
    """Takes back our opt-ins, but for those of projects that are not listed. Also returns who stays opted in."""
    listed = {project.namespace for project in projects}
    changes, staying = [], []
    for name, namespace in _read(task, client).items():
        by = annotations_of(namespace).get(OPTED_IN_BY)
        if by == "opt_in" or (by and name in listed) or name in settings.opt_out:
            changes.append(plan_edit(task.plan, client, NAMESPACE, namespace, opt_out))
        elif is_opted_in(namespace):
            staying.append(name)
    return [change for change in changes if change], staying
