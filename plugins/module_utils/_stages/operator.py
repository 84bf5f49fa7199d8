"""Installs and removes any operator through the Operator Lifecycle Manager."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core.task import Params
from .._model.operators import Operator, check_operator
from .._olm.install import Install
from .._olm.removal import Removal
from .._olm.state import read_installation
from .base import Context, Stage


class OperatorInstall(Stage[Operator]):
    name = "operator"

    @staticmethod
    def parse(ctx: Context, params: Params) -> Operator:
        operator = check_operator(params, ctx.problems)
        ctx.problems.raise_errors()
        return operator

    def read(self) -> None:
        self._found = read_installation(self.ctx.client, self.spec)

    def plan(self) -> None:
        self._install = Install(self.ctx, self.ctx.client, self._found)
        self._install.add_phase()

    def unready(self) -> list[str]:
        return self._install.missing

    def result(self) -> Mapping[str, Any]:
        return {"missing": self.unready(), **self._install.result()}


class OperatorRemoval(OperatorInstall):
    def plan(self) -> None:
        self._removal = Removal(self.ctx, self.ctx.client, self._found)
        self._removal.add_phase()

    def unready(self) -> list[str]:
        return self._removal.missing

    def result(self) -> Mapping[str, Any]:
        return {"kept_for": self._removal.kept_for}
