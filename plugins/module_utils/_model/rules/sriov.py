"""The reference design's rules on the SR-IOV operator. A setting that is not given counts as the one we install."""

from __future__ import annotations

from ..sriov import SriovSettings
from .verdicts import Edit, Verdict, broken


def webhooks(settings: SriovSettings) -> Verdict | None:
    off = [key for key in ("enable_injector", "enable_webhook") if getattr(settings, key) is False]
    return broken(f"It has {' and '.join(off)} off", Edit(settings.where, dict.fromkeys(off, True))) if off else None


def drains(settings: SriovSettings) -> Verdict | None:
    if settings.disable_drain:
        return broken("It changes a node under its pods", Edit(settings.where, {"disable_drain": False}))
    return None


def injector_fails_closed(settings: SriovSettings) -> Verdict | None:
    if settings.injector_match_condition:
        return None
    edit = Edit(settings.where, {"injector_match_condition": True})
    return broken("While the injector is down, pods start without their VFs", edit)


def subscription(settings: SriovSettings) -> Verdict | None:
    operator, wanted = settings.operator, {"channel": "stable", "approval": "Manual"}
    patch = {key: value for key, value in wanted.items() if getattr(operator, key) != value}
    message = f"It follows the channel {operator.channel} with {operator.approval} approval"
    return broken(message, Edit(settings.where, patch)) if patch else None
