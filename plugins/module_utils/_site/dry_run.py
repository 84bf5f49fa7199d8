"""Runs a playbook's stages in check mode, one after the other, and gathers what they find."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from .._core.plan import Change
from .._core.problems import Failure, Finding, ValidationError
from .._openstack.session import Cloud
from .._platform.base import Platform
from .._platform.choice import platform_of
from .._stages.base import Context, Stage, converge
from .prune.foresight import foreseen
from .scope import Scope, narrow
from .site import SITE_VARIABLES
from .stage_input import StageInput

_Result = TypeVar("_Result")


class DryRun:
    def __init__(self, task: Context, inputs: Mapping[str, StageInput]) -> None:
        self.task, self.scope = task, Scope.of(inputs["site"].params)
        self.only = self.scope.names(inputs["site"].site)
        self.inputs = {
            name: given if name == "site" else replace(given, site=narrow(given.site, self.only))
            for name, given in inputs.items()
        }
        self.stages: dict[str, Stage[Any]] = {}
        self.results: dict[str, dict[str, Any]] = {}  # empty for a stage that ended in an error
        self.pruned: list[Change] = []  # the stages that follow read the clusters as these leave them
        self._platforms: dict[str, Platform | None] = {}
        self._clouds: dict[str, Cloud | None] = {}

    def attempt(self, subject: str, work: Callable[[], _Result]) -> _Result | None:
        errors = self.task.problems.errors
        try:
            return work()
        except ValidationError as refusal:
            errors += refusal.problems
        except Failure as failure:
            if str(failure) not in (error.message for error in errors):
                errors.append(Finding("unknown", subject, str(failure)))
        return None

    def context(self, stage: str, platform: Platform | None = None, cloud: Cloud | None = None) -> Context:
        params = self.inputs[stage].params
        return Context(
            check_mode=True,
            allow_disruption=params["allow_disruption"] or params["purpose"] != "deploy",
            waiter=self.task.waiter,
            preflight=not self.task.check_mode,
            earlier=self.planned(),
            platform=foreseen(platform, self.pruned) if platform else platform_of(params),
            cloud=cloud,
        )

    def run(self, stage: Stage[Any]) -> None:
        self.stages[stage.name] = stage
        self.results[stage.name] = (
            self.attempt(self.inputs[stage.name].names[stage.name], partial(converge, stage)) or {}
        )
        self.task.problems.extend(stage.ctx.problems)

    def planned(self) -> list[Change]:
        return [change for stage in self.stages.values() for change in stage.ctx.plan.changes]

    def platform(self, stage: str) -> Platform | None:
        """None after an error. Stages share a connection, unless a role's own variable names another cluster."""
        params, variable = self.inputs[stage].params, self.inputs[stage].names["hosted_cluster"]
        key = repr(params["hosted_cluster"])
        if not params["hosted_cluster"]:
            remediation = (
                f"Name the HostedCluster, as in {variable}: {{name: demo, namespace: clusters}}. "
                "If this inventory host is no cluster, set cnf_hosts to a pattern that leaves it out"
            )
            self.task.problems.error(variable, None, "is required", remediation)
        elif key not in self._platforms:
            is_sites = variable == SITE_VARIABLES["hosted_cluster"]
            platform = self.task.platform if is_sites else platform_of(params, variable)
            self._platforms[key] = platform if self.attempt(variable, lambda: platform.client) else None
        return self._platforms.get(key)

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
        """Stages also work alone, so several look for the same flavor or network. The first says it best."""
        kept: dict[tuple[str, str, str], Finding] = {}
        for error in self.task.problems.errors:
            kept.setdefault((error.subject, repr(error.value), error.code or error.message), error)
        self.task.problems.errors = list(kept.values())
