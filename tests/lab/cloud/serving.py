"""Serves one OpenStack API, and logs its requests for request_log.py."""

import gc
import importlib
import io
import json
import socket
import time

import requests
import sqlalchemy
from cheroot import wsgi

from . import hardware

_INTERNAL_HEADER = "X-Lab-Internal"


def _lock_on_begin():
    """With SQLite's deferred BEGIN, two transactions that read and then write fail at once instead of queueing."""

    @sqlalchemy.event.listens_for(sqlalchemy.engine.Engine, "before_cursor_execute", retval=True)
    def rewrite(_connection, _cursor, statement, parameters, _context, _many):
        return "BEGIN IMMEDIATE" if statement == "BEGIN" else statement, parameters


def _mark_own_requests():
    """Nova calls Neutron with its user's token, so the token cannot tell those requests from the user's own."""
    send = requests.Session.send

    def marked(session, request, **options):
        request.headers[_INTERNAL_HEADER] = "1"
        return send(session, request, **options)

    requests.Session.send = marked


def _register_agents():
    """ML2 binds a port only on a host that has an agent's record."""
    from neutron_lib import context
    from neutron_lib.plugins import directory

    bridges = {
        "bridge_mappings": {name: f"br-{name}" for name in hardware.PHYSICAL_NETWORKS},
        "tunnel_types": ["vxlan"],
    }
    devices = {"device_mappings": {name: [f"pf-{name}"] for name in hardware.VF_PRODUCTS}}
    for kind, binary, hosts, settings in (
        ("Open vSwitch agent", "neutron-openvswitch-agent", hardware.HOSTS, bridges),
        ("NIC Switch agent", "neutron-sriov-nic-agent", hardware.NFV_HOSTS, devices),
    ):
        for host in hosts:
            agent = {"agent_type": kind, "binary": binary, "host": host, "topic": "N/A", "configurations": settings}
            directory.get_plugin().create_or_update_agent(context.get_admin_context(), agent)


def _logging(application, log):
    def logged(environ, start_response):
        method, uri = environ["REQUEST_METHOD"], environ["REQUEST_URI"]
        entry = {"time": time.time(), "method": method, "uri": uri}
        sent = None
        if (method, uri) == ("POST", "/v2.1/servers"):
            sent = environ["wsgi.input"].read()
            environ["wsgi.input"] = io.BytesIO(sent)

        def started(status, *rest):
            entry["status"] = int(status.split()[0])
            return start_response(status, *rest)

        answer = application(environ, started)
        body = b"".join(answer)
        getattr(answer, "close", lambda: None)()
        if sent and entry["status"] == 202:
            entry["server"] = json.loads(sent)["server"]
        if (method, uri, entry["status"]) == ("POST", "/v2.0/ports", 201):
            entry["port"] = json.loads(body).get("port")
        entry["user"] = environ.get("HTTP_X_USER_NAME", "")
        entry["internal"] = "HTTP_X_LAB_INTERNAL" in environ or entry["user"] == "simulator"
        entry["internal"] |= "lab-sim" in environ.get("HTTP_USER_AGENT", "")
        log.write(json.dumps(entry).encode() + b"\n")
        return [body]

    return logged


def _wait_for(port):
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)


def serve(name, ports):
    gc.disable()
    _mark_own_requests()
    if name in ("nova", "placement"):
        _lock_on_begin()
    application = importlib.import_module(f"{name}.wsgi.{'osapi_compute' if name == 'nova' else 'api'}").application
    if name == "nova":
        from . import compute

        _wait_for(ports["keystone"])
        _wait_for(ports["placement"])
        _backend = compute.start()
    if name == "neutron":
        _register_agents()
    # Python would search the services' large heaps again and again, for the garbage that their requests leave.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    threads = 1 if name == "neutron" else 8  # on SQLite, Neutron answers concurrent writes with 500
    with open(f"{name}.access", "ab", buffering=0) as log:
        address = ("127.0.0.1", ports[name])
        server = wsgi.Server(address, _logging(application, log), threads, "127.0.0.1", request_queue_size=256)
        server.keep_alive_conn_limit = None
        server.timeout = 120
        server.start()
