"""Runs the collection's modules in this process, which is quick, and its playbooks as a user does."""

import contextlib
import importlib
import io
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from ansible.module_utils import basic
from ansible.module_utils.testing import patch_module_args
from support.needs import CHECKOUT
from support.returns import as_documented

# Ansible would take the home folder from /etc/passwd, where an account may have none.
_HOME = {"ANSIBLE_REMOTE_TMP": str(Path.home() / ".ansible" / "tmp")}


def run_module(name, args, check=False, diff=False, env=None):
    """The module's result, failed or not. It always has `failed`, and `warnings` as a list of strings."""
    module = importlib.import_module(f"ansible_collections.cnf.tuning.plugins.modules.{name}")
    internal = {"_ansible_check_mode": check, "_ansible_diff": diff, "_ansible_no_log": True}
    output, warnings = io.StringIO(), []
    with (
        patch_module_args({**args, **internal}),
        mock.patch.dict(os.environ, env or {}),
        mock.patch.object(basic.AnsibleModule, "warn", lambda _module, text: warnings.append(text)),
        contextlib.redirect_stdout(output),
        contextlib.suppress(SystemExit),
    ):
        module.main()
    return as_documented(name, {"failed": False, **json.loads(output.getvalue()), "warnings": warnings})


def succeed(name, args, **how):
    result = run_module(name, args, **how)
    assert not result["failed"], result["msg"]
    return result


def fail(name, args, **how):
    result = run_module(name, args, **how)
    assert result["failed"], result
    return result


@dataclass
class Played:
    code: int
    output: str

    @property
    def changed(self):
        return sum(map(int, re.findall(r" changed=(\d+) +unreachable=", self.output)))


def playbook_command(playbook, *arguments):
    return [str(Path(sys.executable).with_name("ansible-playbook")), str(playbook), *map(str, arguments)]


def run_playbook(playbook, *arguments, env=None, cwd=CHECKOUT):
    done = subprocess.run(
        playbook_command(playbook, *arguments),
        cwd=cwd,
        env={**_HOME, **os.environ, "ANSIBLE_NOCOLOR": "1", **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return Played(done.returncode, done.stdout)
