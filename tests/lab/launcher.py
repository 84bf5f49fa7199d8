"""Brings a lab up and down."""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import cloud_launcher, hosted, installing, kube, kube_state, standalone
from .installing import HOME, LabError, say
from .layout import DEMO, Layout, write_json
from .processes import free_port, listens, uninterrupted

PARTS = ("kube", "openstack", "sim")
PLATFORMS = ("hosted", "standalone")


def parse_parts(text):
    parts = tuple(part.strip() for part in text.split(",")) if text else PARTS
    if set(parts) - set(PARTS) or ("sim" in parts and "kube" not in parts):
        raise LabError(f"'{text}' is not a choice from {','.join(PARTS)}, where sim needs kube")
    return parts


def install(parts=PARTS):
    if "kube" in parts:
        installing.kubernetes()
    if "openstack" in parts:
        cloud_launcher.install()


def up(layout, parts=PARTS, platform="hosted", confine=False):
    """A fresh lab. If it cannot start, or is interrupted, nothing stays running."""
    if platform not in PLATFORMS:
        raise LabError(f"'{platform}' is not a choice from {', '.join(PLATFORMS)}")
    for path in (layout.run, layout.env_file, layout.description):
        if path.exists() and not layout.processes.records.exists():
            raise LabError(f"{path} exists and is not a lab's. Set LAB_DIR to another folder")
    install(parts)
    down(layout)
    shutil.rmtree(layout.run, ignore_errors=True)
    layout.run.mkdir(mode=0o700, parents=True)
    layout.processes.records.mkdir()
    forget_simulation(layout)
    started = time.monotonic()
    try:
        _start(layout, parts, platform, confine)
    except BaseException:
        down(layout)
        raise
    say(f"ready after {time.monotonic() - started:.0f} s")


def _start(layout, parts, platform, confine):
    # A Unix socket's path has about 100 bytes, which the checkout's path alone may exceed.
    with uninterrupted():
        sockets = tempfile.mkdtemp(prefix="cnf-lab-", dir=None if len(tempfile.gettempdir()) < 60 else "/tmp")
        layout.update(parts=parts, sockets=sockets, management=None, guests={}, clouds_file=None, cloud="tenant")
        layout.update(platform=platform)
    write_json(layout.clouds_file, {"clouds": {}})
    if "openstack" in parts:
        say("starting Keystone, Placement, Glance, Neutron and Nova")
        cloud_launcher.start(layout)
    if "kube" in parts and platform == "standalone":
        say("starting etcd and the standalone cluster's API server")
        _start_standalone(layout)
    elif "kube" in parts:
        say("starting etcd and the management and guest API servers")
        _start_kubernetes(layout)
        say(f"Kubernetes is ready, with the HostedCluster {DEMO}")
    if "openstack" in parts:
        cloud_launcher.wait(layout)
        if platform == "standalone":
            standalone.furnish_cloud(layout)
        say("OpenStack is ready")
    if "sim" in parts:
        say("starting the simulated operators and kubelets")
        layout.processes.start("sim", [sys.executable, "-m", f"{__package__}.sim", layout.dir])
        wait_for_simulators(layout)
    if confine:
        _start_refusing_proxy(layout)
    layout.write_env_file()


def _start_refusing_proxy(layout):
    port = free_port()
    layout.processes.start("refused", [sys.executable, "-m", f"{__package__}.refusing", port])
    layout.processes.wait("refused", lambda: listens(port))
    layout.update(refusing_proxy=f"http://127.0.0.1:{port}")


def _start_kubernetes(layout):
    kube.start_etcd(layout)
    entry, guest = kube.start_api_server(layout, "management"), kube.start_api_server(layout, DEMO)
    management = kube.wait_for_api_server(layout, "management", entry)
    hosted.furnish_management(management)
    kube.start_controllers(layout, "management", entry)
    layout.update(management=entry)
    finish_guest(layout, DEMO, guest)
    kube.wait_for_controllers(layout, "management", management)
    for key, api in (("management", management), (DEMO, kube.client(guest))):
        write_json(layout.run / f"{layout.plane(key)}.fresh.json", kube_state.read(api))


def _start_standalone(layout):
    """It takes the place of the guest DEMO, and there is no management cluster."""
    kube.start_etcd(layout)
    entry = kube.start_api_server(layout, DEMO)
    api = kube.wait_for_api_server(layout, DEMO, entry)
    standalone.furnish(api)
    kube.start_controllers(layout, DEMO, entry)
    kube.wait_for_controllers(layout, DEMO, api)
    layout.update(guests={DEMO: entry})
    write_json(layout.run / f"{layout.plane(DEMO)}.fresh.json", kube_state.read(api))


def finish_guest(layout, key, entry):
    """Turns an API server that has been started into a hosted cluster."""
    api = kube.wait_for_api_server(layout, key, entry)
    hosted.furnish_guest(api, key)
    kube.start_controllers(layout, key, entry)
    hosted.register(layout, kube.client(layout.read()["management"]), key, entry["server"])
    kube.wait_for_controllers(layout, key, api)
    layout.update(guests={**layout.read()["guests"], key: entry})


def wait_for_simulators(layout):
    """Until each cluster has its first nodes."""
    path, guests = layout.dir / "sim-ready.json", layout.read()["guests"]
    wanted = {key: entry["server"] for key, entry in guests.items()}
    layout.processes.wait("sim", lambda: path.exists() and wanted.items() <= json.loads(path.read_text()).items())


def forget_simulation(layout):
    """Removes the files in which the simulators keep their knobs and counts."""
    for path in layout.dir.glob("sim-*.json"):
        path.unlink()


def down(layout):
    """Ends the lab's processes. The logs stay until the next start."""
    if not layout.processes.records.exists():  # no lab has been here, so `env` would be somebody else's file
        return
    with uninterrupted():
        layout.env_file.unlink(missing_ok=True)
        layout.processes.stop(*layout.processes.names())
        if layout.description.exists():
            for folder in (layout.read()["sockets"], layout.run / "etcd", layout.run / "db"):
                shutil.rmtree(folder, ignore_errors=True)
            layout.description.unlink()


@contextlib.contextmanager
def temporary(parts=PARTS, platform="hosted", confine=False):
    """A lab in a folder of its own, which ends with this process even if that is killed. A failure keeps its logs."""
    (HOME / "runs").mkdir(parents=True, exist_ok=True)
    layout = Layout(Path(tempfile.mkdtemp(prefix="", dir=HOME / "runs")))
    guard = subprocess.Popen(
        [sys.executable, "-m", __package__, "down", "--when-input-ends"],
        env=layout.processes.environment({"LAB_DIR": str(layout.dir)}),
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        up(layout, parts, platform, confine)
        yield layout
    finally:
        with uninterrupted():
            down(layout)
            guard.kill()
            guard.communicate()
    shutil.rmtree(layout.dir)
