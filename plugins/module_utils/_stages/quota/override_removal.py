"""Takes back our opt-ins, and then the override and its operator, unless somebody else relies on them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._core.words import some
from ..._kube.contents import reasons_to_keep
from ..._kube.edits import plan_delete, plan_edit
from ..._model.objects import describe, is_ours, is_terminating
from ..._model.quota.labels import opt_out
from ..._model.resources import NAMESPACE
from ..._olm.removal import Removal
from ..._olm.state import read_installation
from .enforcement import POLL_SECONDS, timeout_of, wait_until_gone
from .opting import plan_release
from .override import Override
from .webhook import CONFIGURATION, NAME, OVERRIDE, PROBE_NAMESPACE, configuration_name


class OverrideRemoval(Override):
    def plan(self) -> None:
        ctx, client, live = self.ctx, self.ctx.client, self._live
        changes, self._staying = plan_release(ctx, client, self.spec.projects, self.spec.settings)
        kept = bool(live and (self._staying or not is_ours(live)))
        probe = client.get(NAMESPACE, PROBE_NAMESPACE)
        if live and is_ours(live) and self._staying:
            reason = f"is kept, since others opted in {some(self._staying, 10)}"
            ctx.problems.warn(describe(OVERRIDE, live), None, reason, "Put them in opt_out to remove it all the same")
        elif probe and is_ours(probe) and not is_terminating(probe):
            changes += filter(None, [plan_edit(ctx.plan, client, NAMESPACE, probe, opt_out)])
            if not reasons_to_keep(client, [PROBE_NAMESPACE])[PROBE_NAMESPACE]:
                changes.append(plan_delete(ctx.plan, client, NAMESPACE, probe))
        if live and not kept:
            changes.append(plan_delete(ctx.plan, client, OVERRIDE, live))
        ctx.plan.phase(changes, then=None if kept else self._wait)
        ctx.plan_later(partial(self._plan_operator, kept))

    def _wait(self) -> None:
        client, registered = self.ctx.client, configuration_name(self._live or {})

        def observe() -> list[str]:
            left = [
                (OVERRIDE, client.get(OVERRIDE, NAME)),
                (CONFIGURATION, registered and client.get(CONFIGURATION, registered)),
            ]
            return [f"{describe(kind, item)} is still there" for kind, item in left if item]

        self.ctx.waiter.until("the override to go", observe, timeout_of(self.ctx), POLL_SECONDS)

    def _plan_operator(self, kept: bool) -> None:
        ctx, client = self.ctx, self.ctx.client
        if not kept:
            removal = Removal(ctx, client, read_installation(client, self.spec.settings.operator))
            removal.add_phase()
            self._missing = removal.missing
        ctx.plan.phase(then=partial(wait_until_gone, ctx, client, [PROBE_NAMESPACE]))

    def result(self) -> Mapping[str, Any]:
        return {"opted_in": self._staying}
