"""Runs a playbook's stages in check mode, one after the other, and gathers what they find."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from .._core.plan import Change
from .._core.problems import Failure, Problem, ValidationError
from .._core.task import Task
from .._openstack.session import Cloud
from .._platform.hosted.state import Cluster
from .stage_input import StageInput

_Result = TypeVar("_Result")


class DryRun:
    def __init__(self, task: Task, inputs: Mapping[str, StageInput]) -> None:
        self.task, self.inputs = task, inputs
        self.results: dict[str, dict[str, Any]] = {}
        self.changes: dict[str, list[Change]] = {}
        self.unread: list[Problem] = []  # the errors that say that something could not be looked at
        self._clusters: dict[str, Cluster | None] = {}
        self._clouds: dict[str, Cloud | None] = {}

    def attempt(self, subject: str, work: Callable[[], _Result]) -> _Result | None:
        try:
            return work()
        except ValidationError as refusal:
            self.task.problems.errors += refusal.problems
        except Failure as failure:
            if str(failure) not in (problem.reason for problem in self.task.problems.errors):
                self.task.problems.error(subject, None, str(failure))
                self.unread.append(self.task.problems.errors[-1])
        return None

    def stage(self, name: str, converge: Callable[[Task], dict[str, Any]], **settings: Any) -> dict[str, Any]:
        """The stage's result, which is empty if it could not be run."""
        given = self.inputs[name]
        params = {**given.params, **settings}
        if params["purpose"] != "deploy":
            params["allow_disruption"] = True
        stage = Task(params, True, waiter=self.task.waiter, preflight=not self.task.check_mode, earlier=self.planned())
        self.results[name] = self.attempt(given.names[name], lambda: converge(stage)) or {}
        self.changes[name] = stage.plan.changes
        self.task.problems.errors += stage.problems.errors
        self.task.problems.warnings += stage.problems.warnings
        return self.results[name]

    def planned(self) -> list[Change]:
        return [change for changes in self.changes.values() for change in changes]

    def cluster(self, stage: str) -> Cluster | None:
        """None after an error. Stages share a connection, unless a role's own variable names another cluster."""
        params, variable = self.inputs[stage].params, self.inputs[stage].names["hosted_cluster"]
        key = repr(params["hosted_cluster"])
        if not params["hosted_cluster"]:
            mend = (
                f"Name the HostedCluster, as in {variable}: {{name: demo, namespace: clusters}}. "
                "If this inventory host is no cluster, set cnf_hosts to a pattern that leaves it out"
            )
            self.task.problems.error(variable, None, "is required", mend)
        elif key not in self._clusters:
            self._clusters[key] = self.attempt(variable, lambda: Cluster.connect(params, variable))
        return self._clusters.get(key)

    def cloud(self, stage: str) -> Cloud | None:
        """None after an error, or if the stage has nothing in the cloud."""
        given = self.inputs[stage]
        settings, variable = given.params["openstack"], given.names["openstack"]

        def log_in() -> Cloud:
            cloud = Cloud(settings, variable, given.params["retry_timeout"], self.task.waiter)
            cloud.log_in()
            return cloud

        if not given.site.flavors and not given.site.networks:
            return None
        if not settings:
            self.task.problems.error(variable, None, "is required", "Name the project's cloud: {cloud: NAME}")
        elif repr(settings) not in self._clouds:
            self._clouds[repr(settings)] = self.attempt(variable, log_in)
        return self._clouds.get(repr(settings))

    def drop_repeated_errors(self) -> None:
        """Stages also work alone, so several look for the same flavor or network. The first knows the best mend."""
        kept: list[Problem] = []
        by_variable: dict[str, list[Problem]] = defaultdict(list)
        for error in self.task.problems.errors:
            earlier = (each.reason for each in by_variable[error.variable] if each.value == error.value)
            if not any(error.reason == reason or error.reason.startswith(f"{reason}, so ") for reason in earlier):
                kept.append(error)
                by_variable[error.variable].append(error)
        self.task.problems.errors = kept
