"""Lets the verification and the audit use what the preflight has just read of a node, in the same process."""

from __future__ import annotations

import pickle
import zlib
from collections.abc import Sequence
from dataclasses import replace

from .._kube.client import Client
from .._model.objects import Object, name_of
from .check import Unreadable
from .evidence import Evidence, from_api


def read_node(
    client: Client, node: Object, tuned_pod: Object | Unreadable | None, paths: Sequence[str] = ()
) -> Evidence:
    """Always asks the node. A whole reading is kept compressed, since a large node has half a megabyte of IRQs."""
    evidence = from_api(client, node, tuned_pod, paths)
    client.node_readings.pop(evidence.name, None)
    if not (evidence.no_files or evidence.no_pods or isinstance(evidence.config, Unreadable)):
        kept = _boot(node), frozenset(paths), replace(evidence, node=None)
        client.node_readings[evidence.name] = zlib.compress(pickle.dumps(kept), 1)
    return evidence


def last_reading(client: Client, node: Object, paths: Sequence[str] = ()) -> Evidence | None:
    """None unless the node has been read since it booted, with all those `paths`."""
    if name_of(node) not in client.node_readings:
        return None
    boot, read_paths, evidence = pickle.loads(zlib.decompress(client.node_readings[name_of(node)]))
    return replace(evidence, node=node) if boot == _boot(node) and read_paths.issuperset(paths) else None


def _boot(node: Object) -> str | None:
    return node.get("status", {}).get("nodeInfo", {}).get("bootID")
