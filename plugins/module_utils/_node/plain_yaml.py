"""Reads the YAML that a kubelet's configuration is written in, on nodes that have no PyYAML.

Block and flow collections, quoted, folded and block scalars, and comments are understood. Anchors, tags and explicit
keys are refused, so that nothing is misread.
"""

from __future__ import annotations

import codecs
import json
import re
from typing import Any

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#&*!?|>](?:(?!\s#).)*?)[ \t]*:(?:[ \t]+|$)""")
_UNCOMMENTED = re.compile(rf"""(?:(?<![^\s\[{{,:])(?:{_QUOTED})|[^#]|(?<=\S)#)*""")
_FLOW_TOKEN = re.compile(rf"\s*({_QUOTED}|[\[\]{{}},:]|(?:[^\[\]{{}},:]|:(?![\s\[\]{{}},]))+)")
_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("null", "~", "")),
}


def load_yaml(text: str) -> Any:
    """The first document. Raises ValueError, with the line's number, for what is malformed or not understood."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _Reader(text).document()


class _Reader:
    def __init__(self, text: str) -> None:
        self._lines: list[tuple[int, int, str]] = []  # number, indent, content
        for number, line in enumerate(text.splitlines(), 1):
            content = line.strip()
            if re.match(r"(---|\.\.\.)(\s|$)", line):
                if self._lines:
                    break
            elif content and not content.startswith("#"):
                if line.startswith("\t"):
                    raise ValueError(f"line {number}: YAML is indented with spaces, not with a tab")
                self._lines.append((number, len(line) - len(line.lstrip(" ")), content))
        self._at = self._number = 0

    def document(self) -> Any:
        try:
            value = self._block(0)
            if self._peek()[0] >= 0:
                self._number = self._lines[self._at][0]
                raise ValueError("this line does not continue the ones above it")
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {self._number}: {error}") from None
        return value

    def _peek(self) -> tuple[int, str]:
        return self._lines[self._at][1:] if self._at < len(self._lines) else (-1, "")

    def _take(self) -> str:
        self._number, _indent, content = self._lines[self._at]
        self._at += 1
        return content

    def _block(self, least: int) -> Any:
        indent, content = self._peek()
        if indent < least:
            return None
        if _is_item(content):
            return self._sequence(indent)
        return self._mapping(indent) if _KEY.match(content) else self._inline(self._take(), least)

    def _sequence(self, indent: int) -> list[Any]:
        items = []
        while self._peek()[0] == indent and _is_item(self._peek()[1]):
            content = self._take()
            rest = content[1:].lstrip()
            if rest and not rest.startswith("#"):
                self._at -= 1
                self._lines[self._at] = (self._number, indent + len(content) - len(rest), rest)
            items.append(self._block(indent + 1))
        return items

    def _mapping(self, indent: int) -> dict[str, Any]:
        mapping = {}
        while self._peek()[0] == indent and (match := _KEY.match(self._peek()[1])):
            rest = self._take()[match.end() :]
            key = _scalar(match[1]) if match[1][0] in "\"'" else match[1]
            if rest and not rest.startswith("#"):
                mapping[key] = self._inline(rest, indent + 1)
            else:
                mapping[key] = self._block(indent if _is_item(self._peek()[1]) else indent + 1)
        return mapping

    def _inline(self, first: str, least: int) -> Any:
        lines, start = [first], self._number
        while self._peek()[0] >= least or (first[0] in "[{" and self._peek()[1][:1] in ("]", "}")):
            lines.append(self._take())
        self._number = start
        if first[0] in "|>":
            return ("\n" if first[0] == "|" else " ").join(lines[1:])
        text = " ".join(map(_uncommented, lines))
        if first[0] not in "[{":
            return _scalar(text)
        tokens = [token.strip() for token in reversed(_FLOW_TOKEN.findall(text)) if token.strip()]
        try:
            value = _flow(tokens)
        except IndexError:
            raise ValueError("a bracket is not closed") from None
        if tokens:
            raise ValueError("text follows the closing bracket")
        return value


def _is_item(content: str) -> bool:
    return content == "-" or content.startswith("- ")


def _uncommented(line: str) -> str:
    match = _UNCOMMENTED.match(line)
    return match[0].strip() if match else line


def _flow(tokens: list[str]) -> Any:
    opening = tokens.pop()
    if opening in ("]", "}", ",", ":"):
        raise ValueError(f"'{opening}' is out of place")
    if opening not in ("[", "{"):
        return _scalar(opening)
    items = []
    while tokens[-1] != ("]" if opening == "[" else "}"):
        item = _flow(tokens)
        if opening == "{":
            if tokens.pop() != ":":
                raise ValueError("a key has no value")
            item = (str(item), _flow(tokens))
        items.append(item)
        if tokens[-1] == ",":
            tokens.pop()
    tokens.pop()
    return items if opening == "[" else dict(items)


def _scalar(text: str) -> Any:
    if re.fullmatch(_QUOTED, text):
        if text[0] == "'":
            return text[1:-1].replace("''", "'")
        return codecs.decode(text[1:-1].encode("latin-1", "backslashreplace"), "unicode_escape")
    if text.startswith(("&", "*", "!", "? ")):
        raise ValueError("anchors, tags and explicit keys are not supported")
    if text.startswith(('"', "'")) or ": " in text:
        raise ValueError("a quote is not closed, or the indentation is wrong")
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"-?(0|[1-9][0-9]*)", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?[0-9]+\.[0-9]+", text) else text
