"""Installs and starts the real Keystone, Placement, Glance, Neutron and Nova."""

import contextlib
import json
import secrets
import shutil
import sqlite3
import subprocess
import sys

from cryptography.fernet import Fernet

from . import cloud_config, cloud_seed, cloud_state, installing
from .cloud_config import SERVICES
from .installing import PACKAGE, LabError, say
from .layout import Layout, write_json
from .processes import free_port, listens

_REQUIREMENTS = PACKAGE / "cloud" / "requirements.txt"


def environment():
    """The prefix of a Python that has OpenStack installed, whichever Python runs the tests."""

    def build(folder):
        installing.conda_into(folder, ["python=3.11"])
        install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "bin/python"]
        if subprocess.run([sys.executable, "-m", "uv", *install, "--requirement", _REQUIREMENTS]).returncode:
            raise LabError(f"cannot install the packages in {_REQUIREMENTS}")

    return installing.once("openstack", _REQUIREMENTS.read_text(), build)


def install():
    """The folder with the databases of a fresh cloud. Each start copies them."""
    sources = (_REQUIREMENTS, PACKAGE / "cloud/hardware.py", PACKAGE / "cloud_seed.py")
    environment()
    return installing.once("openstack-data", [path.read_text() for path in sources], _build_data)


def connect(layout, name):
    """A connection whose requests the request log leaves out. It reads neither OS_* variables nor the user's files."""
    import openstack

    connection = openstack.connection.Connection(**json.loads(layout.clouds_file.read_text())["clouds"][name])
    connection.session.additional_headers["X-Lab-Internal"] = "1"
    connection.session.session.trust_env = False
    return connection


def _configure(layout, passwords):
    ports = {name: free_port() for name in SERVICES}
    endpoints = {name: f"http://127.0.0.1:{port}" for name, port in ports.items()}
    cloud_config.write(layout.run, environment(), ports, passwords["admin"])
    # OpenStack's Python finds this in its working directory. On its path, our parent folder could be the
    # site-packages of another Python.
    (layout.run / "lab_cloud").symlink_to(PACKAGE / "cloud")
    clouds = {
        name: {
            "auth": cloud_config.credentials(endpoints["keystone"], user, project, passwords[user]),
            "region_name": "RegionOne",
        }
        for name, (user, project) in cloud_seed.ACCOUNTS.items()
    }
    simulators = write_json(layout.run / "simulator-clouds.yaml", {"clouds": {"tenant": clouds.pop("simulator")}})
    write_json(layout.clouds_file, {"clouds": clouds})
    layout.update(endpoints=endpoints, clouds_file=str(simulators))
    return endpoints


def _spawn(layout, name, *arguments):
    folders = {f"OS_{service.upper()}_CONFIG_DIR": str(layout.run / "etc") for service in SERVICES}
    variables = {**folders, "OS_NEUTRON_CONFIG_FILES": "neutron.conf", "PYTHONWARNINGS": "ignore", "PYTHONPATH": ""}
    return layout.processes.start(name, [environment() / "bin/python", "-m", "lab_cloud", *arguments], variables)


def _serve(layout, *names):
    for name in names:
        _spawn(layout, name, "serve", name)


def _await(layout, *names):
    ports = json.loads((layout.run / "etc/ports.json").read_text())
    for name in names:
        layout.processes.wait(name, lambda name=name: listens(ports[name]))


def start(layout):
    """Returns without waiting for the services."""
    data = install()
    shutil.copytree(data / "db", layout.run / "db")
    endpoints = _configure(layout, json.loads((data / "passwords.json").read_text()))
    with contextlib.closing(sqlite3.connect(layout.run / "db/keystone.db")) as keystone, keystone:
        for name, url in endpoints.items():
            statement = "UPDATE endpoint SET url = ? WHERE service_id IN (SELECT id FROM service WHERE extra LIKE ?)"
            keystone.execute(statement, (url + cloud_seed.CATALOG_PATHS.get(name, ""), f'%"{name}"%'))
    shutil.copy(data / "fresh.json", layout.run / "cloud.fresh.json")
    _serve(layout, *SERVICES)


def wait(layout):
    _await(layout, *SERVICES)


def _create_schemas(layout, endpoints, password):
    for name in ("fernet", "credential"):
        (layout.run / "db" / name).mkdir(mode=0o700)
        for number in "01":
            (layout.run / "db" / name / number).write_bytes(Fernet.generate_key())
    url = f"{endpoints['keystone']}/v3"
    bootstrap = {"password": password, "region-id": "RegionOne", "public-url": url, "internal-url": url}
    # Each round runs side by side.
    rounds = (
        ("manage keystone db_sync", "manage nova api_db sync", "manage placement db sync", "neutron-schema"),
        (
            "manage glance db_sync",
            f"manage nova cell_v2 map_cell0 --database_connection {cloud_config.database_url('nova_cell0')}",
        ),
        (
            "manage keystone bootstrap " + " ".join(f"--bootstrap-{key}={value}" for key, value in bootstrap.items()),
            "manage nova cell_v2 create_cell --name cell1",
        ),
        ("manage nova db sync",),
    )
    for commands in rounds:
        children = {f"schema-{n}": _spawn(layout, f"schema-{n}", *line.split()) for n, line in enumerate(commands)}
        for name, child in children.items():
            if child.wait():
                raise layout.processes.failure(name, "failed")
    for path in layout.run.glob("db/*.db"):
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode=WAL")


def _build_data(folder):
    folder.chmod(0o700)
    layout = Layout(folder / "build")
    layout.run.mkdir(parents=True)
    passwords = {user: f"lab-{secrets.token_hex(12)}" for user, _project in cloud_seed.ACCOUNTS.values()}
    try:
        say("creating OpenStack's databases")
        endpoints = _configure(layout, passwords)
        _create_schemas(layout, endpoints, passwords["admin"])
        say("filling them with projects, hosts, an image and a network")
        _serve(layout, "keystone", "placement", "glance", "neutron")
        _await(layout, "keystone")
        cloud_seed.identities(connect(layout, "admin"), endpoints, passwords)
        _serve(layout, "nova")
        wait(layout)
        admin = connect(layout, "admin")
        cloud_seed.resources(admin, connect(layout, "tenant"))
        write_json(folder / "fresh.json", cloud_state.read(admin))
    finally:
        layout.processes.stop(*layout.processes.names())
    write_json(folder / "passwords.json", passwords)
    (layout.run / "db").rename(folder / "db")
    shutil.rmtree(layout.dir)
