"""One writer a cluster. Each task is a process of its own, so a further process renews the Lease for the whole play."""

from __future__ import annotations

import getpass
import os
import secrets
import shutil
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .._core.lock import PLAYBOOK_PID_VARIABLE, LockFolder, keep_in_use
from .._core.problems import Failure
from .._core.task import Params, Task
from .._kube.client import ApiError
from .._kube.connection import connect_management
from .._kube.lease import LEASE_SECONDS, Lease

_RENEW_SECONDS = 10
# What is left of the Lease's duration covers a request that is under way, and clocks that differ.
_VALID_SECONDS = 45
_POLL_SECONDS = 0.05
_RELEASE_SECONDS = 20


def cluster_lease(task: Task, params: Params) -> Lease:
    """A standalone cluster's name is only the site's word for it, so it is no part of the Lease's name."""
    cluster = params["hosted_cluster"]
    standalone = cluster["platform"] == "standalone"
    namespace, name = (
        ("kube-system", "cnf-tuning") if standalone else (cluster["namespace"], f"cnf-tuning-{cluster['name']}")
    )
    user = str(os.getuid())
    with suppress(KeyError, OSError):  # a container's user often has no name
        user = getpass.getuser()
    run = f"{params['purpose']}_cnf.yml, process {_playbook_pid() or os.getpid()}, run {secrets.token_hex(3)}"
    return Lease(connect_management(params), namespace, name, f"{user}@{socket.gethostname()} ({run})", task.waiter)


def take_lock(task: Task, lease: Lease, timeout: float) -> str:
    """The folder by which the run's modules know the lock, or nothing if the login may not take one."""
    deadline, told = task.waiter.now() + timeout, None
    try:
        while holder := lease.take():
            if task.waiter.now() >= deadline:
                raise Failure(
                    f"Another run is writing to this cluster: the {lease} is held by {holder}. Run again when it has "
                    f"ended, or set cnf_lock_timeout to the seconds to wait. The lock of a run that was killed expires "
                    f"within {LEASE_SECONDS} s."
                )
            if holder != told:
                task.waiter.say(f"waiting up to {timeout:g} s for the {lease}, which is held by {holder}")
            told = holder
            task.waiter.sleep(1)
    except ApiError as error:
        if error.status != 403:
            raise
        reason = "may not be taken by this login, so nothing keeps another run from writing at the same time"
        task.problems.warn(str(lease), None, reason, "Allow get, create, patch and delete on leases there")
        return ""
    folder = LockFolder(Path(tempfile.mkdtemp(prefix="cnf-tuning-lock-")))
    folder.in_use.touch()
    folder.publish(time.time() + _VALID_SECONDS)
    if os.fork() == 0:
        try:
            _detach()
            _hold(lease, folder)
        finally:
            shutil.rmtree(folder.path, ignore_errors=True)
            os._exit(0)
    keep_in_use(str(folder.path))
    return str(folder.path)


def release_lock(path: str | None) -> None:
    """Waits, so that a run that follows at once finds the Lease gone. If that fails, it expires."""
    if path:
        LockFolder(Path(path)).in_use.unlink(missing_ok=True)
        deadline = time.monotonic() + _RELEASE_SECONDS
        while os.path.exists(path) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def _detach() -> None:
    """Ansible reads a module's output until all that hold it have closed it."""
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)


def _hold(lease: Lease, folder: LockFolder) -> None:
    # The task that forked us ends first, and the action's progress file goes with it.
    lease.waiter.say, lease.client.retry_timeout = lambda _line: None, _RENEW_SECONDS
    tried, lost = time.time(), None
    while _run_goes_on(folder):
        time.sleep(_POLL_SECONDS)
        if not lost and time.time() - tried >= _RENEW_SECONDS:
            tried = time.time()
            with suppress(Failure):  # as while a single node reboots. The modules do not write meanwhile
                lost = lease.renew()
                folder.publish(tried + _VALID_SECONDS, lost or "")
    folder.publish(lost="the playbook has ended")
    lease.release()


def _run_goes_on(folder: LockFolder) -> bool:
    """A killed playbook that nobody has waited for still has its process id, but its modules have ended."""
    try:
        os.kill(_playbook_pid() or os.getpid(), 0)
        return time.time() - folder.in_use.stat().st_mtime < LEASE_SECONDS
    except OSError:
        return False


def _playbook_pid() -> int:
    """0 if the module does not run on the controller."""
    return int(os.environ.get(PLAYBOOK_PID_VARIABLE, 0))
