"""Starts the lab's processes, records them, and ends exactly those."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
import time

import psutil

from .installing import PACKAGE, LabError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_START_SECONDS = 600  # only a ceiling: a process that dies is noticed at once


def free_port():
    """A port left in TIME_WAIT: a server can bind it, but for a minute the kernel hands it to nobody else."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def handling_stop_signals(handler):
    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in STOP_SIGNALS if in_main}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextlib.contextmanager
def uninterrupted():
    """Holds Ctrl-C and SIGTERM back until the block is over."""
    held = []
    try:
        with handling_stop_signals(lambda number, _frame: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


def _birth(process):
    """With the id, this tells a process from a later one that was given the same id."""
    return process.create_time() - psutil.boot_time()


class Processes:
    def __init__(self, run_dir):
        self.run_dir = run_dir
        self.records, self.logs = run_dir / "pids", run_dir / "logs"

    def environment(self, extra=None):
        """Nothing of the caller's: no proxy, and no credentials for a real cloud or cluster."""
        own = {"HOME": str(self.run_dir), "TMPDIR": str(self.run_dir), "PYTHONPATH": str(PACKAGE.parent)}
        return {"PATH": os.defpath, "LANG": "C.UTF-8", "GOGC": "300", **own, **(extra or {})}

    def start(self, name, command, env=None):
        command = [str(word) for word in command]
        for folder in (self.records, self.logs):
            folder.mkdir(exist_ok=True)
        with uninterrupted(), open(self.logs / f"{name}.log", "ab") as log:
            child = subprocess.Popen(
                command,
                cwd=self.run_dir,
                env=self.environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            record = {"pid": child.pid, "birth": _birth(psutil.Process(child.pid)), "command": command, "env": env}
            (self.records / name).write_text(json.dumps(record))
        threading.Thread(target=child.wait, daemon=True).start()
        return child

    def names(self):
        return sorted(path.name for path in self.records.glob("*"))

    def find(self, name):
        """The psutil.Process, if it still runs."""
        with contextlib.suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
            record = json.loads((self.records / name).read_text())
            process = psutil.Process(record["pid"])
            ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
            if abs(_birth(process) - record["birth"]) < 1.5 and not ended:
                return process
        return None

    def stop(self, *names):
        """Kills outright, since no state of the lab is worth a graceful stop."""
        with uninterrupted():
            for process in filter(None, map(self.find, names)):
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            while any(map(self.find, names)):
                time.sleep(0.02)
            for name in names:
                (self.records / name).unlink(missing_ok=True)

    @contextlib.contextmanager
    def stopped(self, name):
        record = json.loads((self.records / name).read_text())
        self.stop(name)
        try:
            yield
        finally:
            self.start(name, record["command"], record["env"])

    def failure(self, name, what):
        log = self.logs / f"{name}.log"
        tail = "\n".join(log.read_text(errors="replace").splitlines()[-20:])
        return LabError(f"{name} {what}. The end of {log}:\n{tail}")

    def wait(self, name, is_ready):
        deadline = time.monotonic() + _START_SECONDS
        while not is_ready():
            if not self.find(name):
                raise self.failure(name, "has ended")
            if time.monotonic() > deadline:
                raise self.failure(name, f"was not ready after {_START_SECONDS} s")
            time.sleep(0.2)
