"""Pacemaker's command-line tools for the tests: those on PATH, or else Debian's, unpacked into .lab.

`PYTHONPATH=tests python -m support.pacemaker_tools` prints the folder that holds them.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

from support import debian, needs

HOME = needs.CHECKOUT / ".lab" / "pacemaker"
TOOLS = ("cibadmin", "crm_attribute", "crm_resource", "crm_simulate", "crm_verify")


def unpacked():
    """The files of the tools, the daemons and the agents, less any library that this host has."""
    return debian.unpack(["corosync", "pacemaker", "pacemaker-cli-utils", "resource-agents"], HOME / "root")


def find():
    """The folder of the tools. Raises debian.Unavailable."""
    if all(map(shutil.which, TOOLS)):
        return Path(shutil.which("crm_simulate")).parent
    root, folder = unpacked(), HOME / "bin"
    folder.mkdir(exist_ok=True)
    for tool in TOOLS:
        settings = {
            "LD_LIBRARY_PATH": f"{debian.library_path(root)}:{root}/usr/lib",
            "PCMK_schema_directory": f"{root}/usr/share/pacemaker",
        }
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in settings.items())
        script = f'#!/bin/sh\n{exports}exec {shlex.quote(f"{root}/usr/sbin/{tool}")} "$@"\n'
        draft = folder / f".{tool}.{os.getpid()}"
        draft.write_text(script)
        draft.chmod(0o755)
        draft.replace(folder / tool)
    return folder


def require(get=find):
    """What `get` returns; skips the test if Pacemaker cannot be had."""
    try:
        return get()
    except debian.Unavailable as reason:
        return needs.missing(f"Pacemaker ({reason})")


if __name__ == "__main__":
    try:
        print(find())
    except debian.Unavailable as reason:
        sys.exit(f"Put Pacemaker's command-line tools on PATH, since they cannot be unpacked: {reason}")
