"""How much of its quotas each project uses."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._kube.client import Client
from .._kube.namespaces import by_namespace, read_namespaces
from .._model.objects import labels_of, name_of
from .._model.quota.labels import TIER
from .._model.resources import RESOURCE_QUOTA


def quota_usage(client: Client, namespaces: Iterable[str]) -> list[dict[str, Any]]:
    """One entry a namespace, with other people's quotas too. `tier` is None if it has none or does not exist.

    `hard` is what the server enforces, so it is empty for a quota that the controller has not yet counted.
    """
    names = list(dict.fromkeys(namespaces))
    found = read_namespaces(client, names)
    quotas = by_namespace(client, RESOURCE_QUOTA, found)
    return [
        {
            "namespace": name,
            "tier": labels_of(found[name]).get(TIER) if name in found else None,
            "quotas": [
                {"name": name_of(quota), **{key: quota.get("status", {}).get(key, {}) for key in ("hard", "used")}}
                for quota in quotas.get(name, [])
            ],
        }
        for name in names
    ]
