"""The SriovOperatorConfig. Without it the operator ignores every policy, and nothing else creates it."""

from __future__ import annotations

import json
from typing import Any

from ..._core.plan import Change, Plan
from ..._core.problems import Failure
from ..._kube.client import Client
from ..._kube.edits import plan_create, plan_edit
from ..._model.objects import ANNOTATION_PREFIX, Object, annotations_of, describe, is_ours, new_object
from ..._model.sriov import SriovSettings
from ..._model.workload.templates import dig
from .state import CONFIG_NAME, OPERATOR_CONFIG

# Stored format: a JSON object of the values that were replaced; null for "was not set".
REPLACED = ANNOTATION_PREFIX + "replaced"

_GATES = "featureGates."
INJECTOR_GATE = "resourceInjectorMatchCondition"
FIELD_OF = {
    "disable_drain": "disableDrain",
    "enable_injector": "enableInjector",
    "enable_webhook": "enableOperatorWebhook",
    "injector_match_condition": _GATES + INJECTOR_GATE,
    "log_level": "logLevel",
}
CONFIG_DEFAULTS = {"disableDrain": False, "enableInjector": True, "enableOperatorWebhook": True, "logLevel": 2}


def plan_config(plan: Plan, client: Client, settings: SriovSettings, live: Object | None) -> Change | None:
    asked = {field: getattr(settings, key) for key, field in FIELD_OF.items() if getattr(settings, key) is not None}
    # People set gates by hand on our config too, so there as well a gate is only borrowed.
    gates = {field: value for field, value in asked.items() if field.startswith(_GATES)}
    own = {**CONFIG_DEFAULTS, **{field: value for field, value in asked.items() if field not in gates}}
    if live is None:
        spec = {**own, "configurationMode": "daemon"}
        manifest = new_object(OPERATOR_CONFIG, CONFIG_NAME, settings.operator.namespace, spec=spec)
        _borrow(manifest, gates)
        return plan_create(plan, client, OPERATOR_CONFIG, manifest)
    if is_ours(live):

        def edit(config: Object) -> None:
            _set(config, {**own, **({"configurationMode": "daemon"} if daemon_trouble(live) else {})})
            _borrow(config, gates)

        return plan_edit(plan, client, OPERATOR_CONFIG, live, edit)
    return plan_edit(plan, client, OPERATOR_CONFIG, live, lambda item: _borrow(item, asked))


def plan_restore(plan: Plan, client: Client, live: Object) -> Change | None:
    return plan_edit(plan, client, OPERATOR_CONFIG, live, lambda item: _borrow(item, {}))


def _set(config: Object, values: Object) -> Object:
    """Returns the values that were replaced. The operator drops false and 0 when it writes the object."""
    found = {field: dig(config, "spec", *field.split(".")) for field in values}
    replaced = {field: found[field] for field, value in values.items() if (found[field] or 0) != value}
    for field in replaced:
        _put(config, field, values[field])
    return replaced


def _put(config: Object, field: str, value: Any) -> None:
    """None takes the field out."""

    def changed(holder: Object | None, key: str, new: Any) -> Object:
        return {name: item for name, item in {**(holder or {}), key: new}.items() if item is not None}

    key, _dot, gate = field.partition(".")
    if gate:
        value = changed(dig(config, "spec", key), gate, value) or None
    config["spec"] = changed(config.get("spec"), key, value)


def _borrow(config: Object, asked: Object) -> None:
    """Sets what is asked for, and gives back each value that no longer is."""
    annotations = annotations_of(config)
    originals = replaced_values(config)
    for field in originals.keys() - asked.keys():
        _put(config, field, originals.pop(field))
    originals = {**_set(config, asked), **originals}
    if originals:
        config["metadata"]["annotations"] = {**annotations, REPLACED: json.dumps(originals, sort_keys=True)}
    else:
        annotations.pop(REPLACED, None)


def replaced_values(config: Object) -> Object:
    try:
        return {**json.loads(annotations_of(config).get(REPLACED, "{}"))}
    except (ValueError, TypeError):
        subject = f"The annotation {REPLACED} of {describe(OPERATOR_CONFIG, config)}"
        raise Failure(f"{subject} is damaged. Remove it to keep the config's present values.") from None


def daemon_trouble(config: Object | None) -> list[str]:
    """A setting that would explain a node which reports nothing."""
    if ((config or {}).get("spec") or {}).get("configurationMode") == "systemd":
        return ["the SriovOperatorConfig has configurationMode: systemd, which a hosted cluster cannot use"]
    return []
