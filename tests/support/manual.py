"""The manual's fenced blocks, for the tests that run them. unit/test_manual.py fails for one that no test takes."""

import os
import re
import subprocess
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.needs import CHECKOUT
from support.running import Played

DOCS = CHECKOUT / "docs"
PAGES = sorted([CHECKOUT / "README.md", *DOCS.rglob("*.md"), *CHECKOUT.glob("roles/*/README.md")])
_HEADING_OR_BLOCK = re.compile(r"(?ms)^#+ ([^\n]*)|^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\2$")


@dataclass(frozen=True)
class Block:
    """`kind` is the fence's language, except that YAML is a `site` or `tasks` (plays too) where it is one of those."""

    page: Path
    line: int
    heading: str
    kind: str
    text: str

    def __str__(self):
        return f"{self.page.relative_to(CHECKOUT)}:{self.line}"


@cache
def blocks_of(page):
    found, heading, whole = [], "", page.read_text()
    for match in _HEADING_OR_BLOCK.finditer(whole):
        if match[1]:
            heading = match[1]
            continue
        kind, text = match[3], textwrap.dedent(match[4])
        if kind == "yaml":
            kind = "site" if re.search(r"(?m)^cnf_", text) else "tasks" if re.search(r"(?m)^- ", text) else kind
        found.append(Block(page, whole.count("\n", 0, match.start()) + 1, heading, kind, text))
    return found


def example(page, kind, heading=None):
    """The only block of that kind on a page of docs/, or under one of its headings. Call it with literal arguments."""
    (block,) = (one for one in blocks_of(DOCS / page) if one.kind == kind and heading in (None, one.heading))
    return block


def lines_not_in(output, block):
    """The lines of a block that the output lacks. Ansible folds and indents long messages, so blanks do not count."""
    output = " ".join(output.split())
    return [line for line in block.text.splitlines() if " ".join(line.split()) not in output]


def follow(page, lab, folder):
    """Types a tutorial's commands into one shell, and compares what it shows with what they print.

    It yields each block's heading and result, for the caller to look at the lab in between. The commands that start and
    stop the lab are left to the caller's fixture, and `folder` stands in for the checkout.
    """
    platform = "" if lab.layout.platform == "hosted" else f" LAB_PLATFORM={lab.layout.platform}"
    first, *steps, last = blocks_of(DOCS / page)
    assert (first.text, last.text) == (f"make lab-up{platform}\n. .lab/env\n", "make lab-down\n")
    for name in ("docs", "ansible.cfg"):
        (folder / name).symlink_to(CHECKOUT / name)
    env = {**os.environ, "ANSIBLE_NOCOLOR": "1"}
    for block in steps:
        if block.kind == "sh":
            script = f"exec 2>&1 </dev/null\n{block.text}env -0 >.env"
            done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, stdout=subprocess.PIPE, text=True)
            assert done.returncode == 0, f"{block}\n{done.stdout[-6000:]}"
            env = dict(entry.split("=", 1) for entry in (folder / ".env").read_text().split("\0") if entry)
            yield block.heading, Played(done.returncode, done.stdout)
        else:
            assert (block.kind, lines_not_in(done.stdout, block)) == ("text", []), f"{block}\n{done.stdout[-6000:]}"
