"""Writes the site's JSON Schema and the generated pages of docs/reference. `make docs` runs it."""

from .pages import generated
from .plugins import ROOT

for path, text in generated().items():
    (ROOT / path).write_text(text, encoding="utf-8")
