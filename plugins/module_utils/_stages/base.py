"""The one shape of a stage, and the runner that modules and the preflight share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from .._core.problems import Failure
from .._core.task import Params, Task, run
from .._kube.client import Client
from .._openstack.session import Cloud
from .._platform.base import Platform
from .._platform.choice import platform_of
from .._platform.hosted.cluster import Hosted

Spec = TypeVar("Spec")


@dataclass
class Context(Task):
    """A task with its cluster and its cloud, which are contacted only when they are first needed."""

    platform: Platform = field(default_factory=Hosted)
    cloud: Cloud | None = None

    @classmethod
    def of(cls, params: Params, check_mode: bool = False) -> Context:
        ctx = super().of(params, check_mode)
        ctx.platform = platform_of(params)
        # The cloud's own modules take the logins as options, and the others as one mapping.
        login, where = (params, "") if "cloud" in params else (params.get("openstack"), "cnf_openstack")
        ctx.cloud = Cloud(login, where, params["retry_timeout"], ctx.waiter) if login else None
        return ctx

    @property
    def client(self) -> Client:
        return self.platform.client


class Stage(ABC, Generic[Spec]):
    """One part of a site, or its removal. An instance serves one run, and keeps the state that it has read."""

    name: ClassVar[str]
    # In a deploy, a stage that is in order has to run all the same if one of these changes something under it.
    needs: ClassVar[tuple[str, ...]] = ()
    # Some modules' `ready` says whether the end state held before the task, and not whether it holds afterwards.
    ready_means_unchanged: ClassVar[bool] = False

    def __init__(self, ctx: Context, spec: Spec) -> None:
        self.ctx, self.spec = ctx, spec

    @staticmethod
    @abstractmethod
    def parse(ctx: Context, params: Params) -> Spec:
        """Checks a module's options."""

    @abstractmethod
    def read(self) -> None:
        """Reads what every plan needs. `plan` reads more where that depends on what it finds."""

    @abstractmethod
    def plan(self) -> None:
        """Adds changes, phases and findings to the context's plan, and writes nothing."""

    @abstractmethod
    def unready(self) -> list[str]:
        """What keeps the end state from holding, other than the planned changes."""

    @abstractmethod
    def result(self) -> Mapping[str, Any]:
        """The module's own return values."""

    def result_of_failure(self) -> Mapping[str, Any]:
        return {}


def converge(stage: Stage[Any]) -> dict[str, Any]:
    """Reads and plans. Unless there is an error or this is check mode, it then makes each phase and waits after it."""
    ctx = stage.ctx
    stage.read()
    try:
        stage.plan()
        if ctx.may_write():
            ctx.plan.apply()
    except Failure as failure:
        failure.result.update(stage.result_of_failure())
        raise
    pending = ctx.plan.changes if ctx.check_mode or stage.ready_means_unchanged else []
    return {"ready": not pending and not stage.unready(), **stage.result()}


def run_stage(module: Any, present: type[Stage[Any]], absent: type[Stage[Any]]) -> None:
    """The whole of a module with the option `state`."""
    kind = absent if module.params["state"] == "absent" else present
    run(module, lambda ctx, params: converge(kind(ctx, kind.parse(ctx, params))), Context)
