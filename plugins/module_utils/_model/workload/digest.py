"""The digest of a manifest, which shows that a field has left it. It is stored: another digest replaces pods."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from ..._core.quantity import parse_quantity
from ..objects import Object, annotations_of
from .manifests import masked
from .ownership import DIGEST
from .testpmd import without_port_check


def by_meaning(value: Any, amounts: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: by_meaning(item, amounts or key in ("requests", "limits")) for key, item in value.items()}
    if isinstance(value, list):
        return [by_meaning(item) for item in value]
    try:
        return str(parse_quantity(value)) if amounts else value
    except ValueError:
        return value


def digest_of(manifest: Object) -> str:
    """It is not taken over a Secret's values, nor over testpmd's port check, which a running pod does not need."""
    text = json.dumps(by_meaning(masked(without_port_check(manifest))), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def stamped(item: Object, digest: str | None) -> Object:
    return {**item, "metadata": {**item["metadata"], "annotations": {**annotations_of(item), DIGEST: digest}}}
