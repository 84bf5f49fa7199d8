"""The module options that say where a node is read: through the API, or in its files."""

from __future__ import annotations

from typing import Any

from .yaml_files import PARSED_OPTION

SOURCE_ARGUMENTS: dict[str, dict[str, Any]] = {
    "node_selector": {"type": "raw"},
    "root": {"type": "path"},
    "pods": {"type": "list", "elements": "dict"},
    "kubelet_config": {"type": "raw"},
    PARSED_OPTION: {"type": "dict"},
}
