"""A cgroup subtree below the caller's own, in each hierarchy, so that the caller's limits keep applying."""

import os
import time
from pathlib import Path

from support.needs import missing

MOUNT = Path("/sys/fs/cgroup")
UNIFIED = (MOUNT / "cgroup.controllers").exists()
_KUBELETS = ("cpu", "cpuset", "memory", "pids")
_JOIN = 'while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs" || exit; shift; done; shift; exec "$@"'


def _own_cgroups():
    """The caller's cgroup in each mounted hierarchy, by the hierarchy's name below /sys/fs/cgroup."""
    memberships = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    own = {}
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        fields = line.split()
        root, point, kind, options = fields[3], Path(fields[4]), fields[-3], set(fields[-1].split(","))
        if kind in ("cgroup", "cgroup2") and MOUNT in (point, point.parent):
            key = "" if kind == "cgroup2" else next(key for key in memberships if set(key.split(",")) <= options)
            own[str(point.relative_to(MOUNT))] = point / os.path.relpath(memberships[key], root)
    return own


def create(name, made, controllers=_KUBELETS):
    """Adds each new cgroup to `made` as it goes, so that a failure can be cleaned up."""
    for hierarchy, parent in (_own_cgroups() or missing(f"a cgroup hierarchy in {MOUNT}")).items():
        if UNIFIED and not set(controllers) <= set((parent / "cgroup.subtree_control").read_text().split()):
            missing(f"a cgroup that hands {', '.join(controllers)} to its children ({parent} does not)")
        (parent / name).mkdir()
        made[hierarchy] = parent / name
        if "cpuset" in hierarchy.split(","):
            for setting in ("cpuset.cpus", "cpuset.mems"):
                (parent / name / setting).write_text((parent / setting).read_text())


def inside(made, *command):
    """The command line that runs a program in these cgroups, or not at all."""
    return ["sh", "-c", _JOIN, "sh", *map(str, made.values()), "--", *map(str, command)]


def remove(made):
    """The kernel needs a moment to let go of a cgroup whose processes were just killed."""
    deadline = time.monotonic() + 120
    for top in made.values():
        while top.exists():
            try:
                for folder, _children, _files in os.walk(top, topdown=False):
                    os.rmdir(folder)
            except OSError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
