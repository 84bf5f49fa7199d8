"""Writes JSON for readers that are stricter than Python's, and for those that take it as YAML."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from .problems import ValidationError, invalid

# YAML 1.1 refuses these, or takes them for line breaks, unless they are escaped.
_NOT_PLAIN_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_TEXT_OR_EXPONENT = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(:?)|(?<![.0-9])([0-9]+)(\.[0-9]+)?[eE]([-+]?[0-9]+)')
_LONGEST_PLAIN_KEY = 1024  # a YAML reader looks no further for the colon


def dump_json(value: Any, where: str, default: Callable[[Any], Any] | None = None) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=default)
        text.encode()
    except ValueError:
        reason = "has a value that JSON cannot hold: infinity, NaN, or text that is not Unicode"
        raise ValidationError([invalid(where, None, reason)]) from None
    return text


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def json_as_yaml(text: str) -> str:
    """Valid JSON, respelt so that Go's YAML reader and PyYAML both read the value that it stands for."""

    def respelt(match: re.Match[str]) -> str:
        quoted, colon, whole, fraction, exponent = match.groups()
        if not quoted:
            return f"{whole}{fraction or '.0'}e{int(exponent):+}"  # without the point or the sign, PyYAML sees text
        # YAML has no surrogate pairs, so characters past U+FFFF are written as they are.
        plain = json.dumps(json.loads(quoted), ensure_ascii=False) if "\\u" in quoted else quoted
        token = _NOT_PLAIN_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", plain) + colon
        return f"? {token}" if colon and len(token) > _LONGEST_PLAIN_KEY else token

    return _TEXT_OR_EXPONENT.sub(respelt, text)
