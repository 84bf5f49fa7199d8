"""Names the report's files, and writes each in one step so that a reader never sees half of one."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path
from urllib.parse import quote

from .._core.problems import ValidationError, invalid
from .._model.objects import Object
from .document import passed_whole
from .junit import render_junit
from .page import render_page

_SUFFIXES = {"json": ".json", "junit": ".xml", "html": ".html"}


def report_paths(directory: str, document: Object, prefix: str | None) -> dict[str, str]:
    """'_' joins the parts, since no Kubernetes name holds one."""
    cluster = document["cluster"]
    parts = [cluster["namespace"], cluster["name"]] if cluster["name"] else ["cluster"]
    stem = "_".join(quote(part, safe="")[:75] for part in [*filter(None, [prefix]), *parts, document["playbook"]])
    return {kind: os.path.abspath(os.path.join(directory, stem + suffix)) for kind, suffix in _SUFFIXES.items()}


def write_report(document: Object, paths: dict[str, str]) -> None:
    """Pipelines read these names, so a failure has to replace a pass. The last pass is then kept beside it."""
    texts = {
        "json": json.dumps(document, indent=1) + "\n",
        "junit": render_junit(document),
        "html": render_page(document),
    }
    passed_before = _has_passed(Path(paths["json"]))
    for kind, text in texts.items():
        target = Path(paths[kind])
        last_passed = target.with_suffix(f".last-passed{target.suffix}")
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_text(text, encoding="utf-8")
                if not passed_whole(document) and passed_before and target.exists():
                    shutil.copy2(target, last_passed)
                draft.replace(target)
                if passed_whole(document):
                    last_passed.unlink(missing_ok=True)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            reason = f"cannot take the report: {error.strerror}"
            raise ValidationError(
                [invalid("dir", str(target.parent), reason, "Name a folder that can be written")]
            ) from None


def _has_passed(path: Path) -> bool:
    try:
        return passed_whole(json.loads(path.read_bytes()))
    except (OSError, ValueError, LookupError, TypeError):
        return False
