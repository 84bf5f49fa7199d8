"""Parses a node's YAML files with PyYAML: the node's own if it has one, or else the controller's."""

from __future__ import annotations

import json
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from .._core.libraries import library
from .._core.problems import Failure

PARSED_OPTION = "_parsed_yaml"
UNPARSED_KEY = "unparsed_yaml"


def parse_yaml(text: str) -> dict[str, Any]:
    """The first `document`, or an `error`, in a form that can be sent to a module."""
    yaml = library("yaml")
    try:
        return {"document": json.loads(json.dumps(next(yaml.safe_load_all(text), None), default=str))}
    except yaml.MarkedYAMLError as error:  # its own text quotes the file
        return {"error": f"line {error.problem_mark.line + 1}: {error.problem}"}
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        return {"error": f"it is not plain YAML ({type(error).__name__})"}


class YamlFiles:
    """Without PyYAML, a first run only collects the texts. The action plugin parses them and runs the module again."""

    def __init__(self, parsed: Mapping[str, Any] | None = None) -> None:
        self._parsed = parsed or {}
        self._unparsed: dict[str, str] = {}

    def load(self, path: str, text: str) -> Any:
        """Raises ValueError. The answer counts only once `require_all` has passed."""
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            outcome = self._parsed.get(path) or (parse_yaml(text) if find_spec("yaml") else None)
        if outcome is None:
            self._unparsed[path] = text
            return None
        if "error" in outcome:
            raise ValueError(outcome["error"])
        return outcome["document"]

    def require_all(self) -> None:
        if self._unparsed:
            message = f"{', '.join(self._unparsed)} appeared while the node was being read. Run the task again."
            raise Failure(message, **{UNPARSED_KEY: self._unparsed})
