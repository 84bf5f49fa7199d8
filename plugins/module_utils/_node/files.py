"""Reads a node's files on the node itself, or from a saved copy of its tree."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Mapping
from typing import Any

from .._core.problems import Problems
from .yaml_files import PARSED_OPTION, YamlFiles


class NodeFiles:
    """Paths are the node's own, such as /proc/cmdline, wherever the tree lies."""

    def __init__(self, root: str = "/", yaml: YamlFiles | None = None) -> None:
        self.root, self.yaml = root.rstrip("/"), yaml or YamlFiles()

    def text(self, path: str) -> str:
        """Raises OSError."""
        with open(self.root + path, "rb") as file:
            return file.read().decode("utf-8-sig", errors="replace")

    def optional(self, path: str) -> str | None:
        try:
            return self.text(path)
        except OSError:
            return None

    def glob(self, pattern: str) -> list[str]:
        return sorted(path[len(self.root) :] for path in glob.glob(glob.escape(self.root) + pattern))

    def read(self, globs: Iterable[str]) -> dict[str, str]:
        """The text of each file that a glob matches. Files that are empty or unreadable are left out."""
        return {path: text for pattern in globs for path in self.glob(pattern) if (text := self.optional(path))}

    def exists(self, path: str) -> bool:
        return os.path.exists(self.root + path)

    def lacks(self, path: str) -> bool:
        """Whether the file is sure to be missing or empty. A saved tree may have left it out."""
        try:
            return not self.text(path)
        except OSError as error:
            return isinstance(error, FileNotFoundError) and not self.root

    def below(self, path: str) -> list[str]:
        """Every file at any depth in a folder, depth first and by name. Raises OSError."""
        with os.scandir(self.root + path) as entries:
            children = sorted((f"{path}/{entry.name}", entry.is_dir(follow_symlinks=False)) for entry in entries)
        return [found for child, is_folder in children for found in (self.below(child) if is_folder else [child])]

    def folders(self, path: str) -> list[str]:
        """The names of the real folders in one; none if it has gone."""
        try:
            with os.scandir(self.root + path) as entries:
                return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except OSError:
            return []


def open_tree(params: Mapping[str, Any], problems: Problems) -> NodeFiles:
    root = params["root"]
    if root and not os.path.isdir(root):
        problems.error("root", root, "is not a folder", "Name the folder that holds the node's proc, sys and var")
    return NodeFiles(root or "/", YamlFiles(params[PARSED_OPTION]))
