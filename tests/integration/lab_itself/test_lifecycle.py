"""A lab leaves no process behind, however it ends."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from lab import kube, launcher
from lab.installing import LabError
from lab.layout import Layout
from support.needs import CHECKOUT
from support.waiting import eventually


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("arguments", "number"),
    [(["up"], signal.SIGINT), (["run", "true"], signal.SIGTERM), (["run", "true"], signal.SIGKILL)],
    ids=["up-ctrl-c", "run-terminated", "run-killed"],
)
def test_a_signal_during_the_start_ends_every_process(tmp_path, arguments, number):
    launcher.install(["kube"])
    env = {**os.environ, "LAB_DIR": str(tmp_path / ("long-" * 30)), "LAB_PARTS": "kube"}
    owner = psutil.Popen([sys.executable, "-m", "lab", *arguments], cwd=CHECKOUT / "tests", env=env)
    eventually(lambda: [child.name() for child in owner.children()].count("kube-apiserver") == 2, 300)
    family = owner.children(recursive=True)
    owner.send_signal(number)
    assert owner.wait() in (128 + number, -number)
    if number == signal.SIGKILL:
        eventually(lambda: all(map(is_gone, family)), 300)
    assert [process for process in family if not is_gone(process)] == []


def test_a_failed_start_shows_the_log_and_ends_the_rest(tmp_path, monkeypatch):
    layout, before = Layout(tmp_path), set(psutil.Process().children())
    monkeypatch.setattr(kube, "_egress_flags", lambda *_: ["--no-such-flag"])
    with pytest.raises(LabError, match=r"(?s)management-api has ended.*no-such-flag"):
        launcher.up(layout, ["kube"])
    assert [child for child in set(psutil.Process().children()) - before if not is_gone(child)] == []


def test_down_spares_a_process_that_was_given_a_recorded_id(tmp_path):
    layout = Layout(tmp_path)
    layout.processes.records.mkdir(parents=True)
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as bystander:
        (layout.processes.records / "etcd").write_text(f'{{"pid": {bystander.pid}, "birth": -10}}')
        launcher.down(layout)
        spared = bystander.poll() is None
        bystander.kill()
    assert spared
