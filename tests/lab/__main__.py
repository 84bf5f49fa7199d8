"""cnf-lab install|up|down, or cnf-lab run -- COMMAND... In the checkout, it is python -m lab."""

import argparse
import contextlib
import os
import shlex
import signal
import subprocess
import sys

import psutil

from . import launcher
from .installing import CHECKOUT, HOME, LabError, renderers, say
from .layout import Layout, without_credentials
from .processes import handling_stop_signals, uninterrupted


def _parser():
    parser = argparse.ArgumentParser(
        prog="python -m lab" if CHECKOUT else "cnf-lab",
        description="Real Kubernetes and OpenStack API services with simulated OpenShift operators, on this machine.",
        epilog=f"Programs and state are in {HOME}. CNF_LAB_HOME moves both, and LAB_DIR the state of up and down.",
    )
    actions = parser.add_subparsers(dest="action", required=True)
    for name, purpose in (
        ("install", "download the services and build OpenStack's databases"),
        ("up", "start a fresh lab and leave it running"),
        ("down", "stop the lab"),
        ("run", "run a command against a fresh lab of its own, then stop that lab"),
    ):
        action = actions.add_parser(name, help=purpose)
        action.add_argument("--parts", default=os.environ.get("LAB_PARTS"), help="default: kube,openstack,sim")
    for name in ("up", "run"):
        actions.choices[name].add_argument("--platform", choices=launcher.PLATFORMS, default="hosted")
        actions.choices[name].add_argument(
            "--confine",
            action=argparse.BooleanOptionalAction,
            default=not CHECKOUT,  # our own tests download tools, and have proxies of their own
            help="refuse HTTP and HTTPS requests to any address but 127.0.0.1 (default: %(default)s)",
        )
    actions.choices["run"].add_argument("command", nargs="+")
    actions.choices["down"].add_argument("--when-input-ends", action="store_true", help="first wait for stdin to close")
    return parser


def _end_tree(child):
    with uninterrupted(), contextlib.suppress(psutil.NoSuchProcess):
        family = [psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)]
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    end(process)
            family = psutil.wait_procs(family, timeout=3)[1]


def _run(parts, platform, confine, command):
    with launcher.temporary(parts, platform, confine) as layout:
        try:
            child = subprocess.Popen(command, env={**without_credentials(os.environ), **layout.environment()})
        except OSError as error:
            raise LabError(f"cannot run {command[0]}: {error.strerror}") from None
        try:
            code = child.wait()
        except BaseException:
            _end_tree(child)
            raise
        if code:
            say(f"the command failed; the lab's logs are in {layout.processes.logs}")
            sys.exit(code if code > 0 else 128 - code)


def _interrupted(number, _frame):
    say(f"stopping on {signal.Signals(number).name}")
    sys.exit(128 + number)


def _act(arguments):
    parts, layout = launcher.parse_parts(arguments.parts), Layout()
    if arguments.action == "install":
        launcher.install(parts)
        if CHECKOUT:
            renderers()
    elif arguments.action == "up":
        launcher.up(layout, parts, arguments.platform, arguments.confine)
        say(f"use it with: . {shlex.quote(str(layout.env_file))}")
    elif arguments.action == "down":
        if arguments.when_input_ends:
            sys.stdin.read()
        launcher.down(layout)
    else:
        _run(parts, arguments.platform, arguments.confine, arguments.command)


def main():
    try:
        with handling_stop_signals(_interrupted):
            _act(_parser().parse_args())
    except LabError as error:
        sys.exit(f"lab: {error}")
    except PermissionError as error:
        sys.exit(f"lab: {error}. Set CNF_LAB_HOME, and LAB_DIR if you use it, to a folder of your own")


if __name__ == "__main__":
    main()
