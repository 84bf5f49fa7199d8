"""The role on real clusters. Ansible reaches a node through an interpreter that enters its namespaces."""

import json
import os
import shlex
import sys

import yaml
from support.cibs import MONITOR, clone, primitive
from support.pacemaker_cluster import form_cluster, nodes, until
from support.running import run_playbook


def play(members, *arguments, **variables):
    hosts = {}
    for node in members:
        python = node.folder / "python"
        python.write_text(f'#!/bin/sh\nexec {shlex.join(node.command(sys.executable))} "$@"\n')
        python.chmod(0o755)
        hosts[f"host-of-{node.name}"] = {"ansible_connection": "local", "ansible_python_interpreter": str(python)}
    inventory = members[0].folder / "inventory.yml"
    inventory.write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    given = json.dumps({f"pacemaker_utilization_{name}": value for name, value in variables.items()})
    played = run_playbook("cnf.tuning.pacemaker_utilization", "-i", inventory, "-e", given, *arguments)
    played.output = " ".join(played.output.split())
    return played


def create(node, section, xml):
    node.run("cibadmin", "--create", "--scope", section, "--xml-text", xml)
    node.run("crm_resource", "--wait")


def location(node, resource):
    node.run("crm_resource", "--wait")
    return node.run("crm_resource", "--locate", "--quiet", "--resource", resource).split()


def last_operations(node, resource):
    """Changes if the resource is stopped or restarted."""
    found = node.cib().iterfind(f".//lrm_rsc_op[@id='{resource}_last_0']")
    return sorted((op.get("on_node"), op.get("operation"), op.get("call-id")) for op in found)


def capacity(node, name):
    return {
        pair.get("name"): pair.get("value") for pair in node.cib().iterfind(f".//node[@uname='{name}']/utilization/*")
    }


def test_one_node(tmp_path):
    with nodes(tmp_path, "alpha") as members:
        (node,) = members
        stopped = play(members, strategy="balanced")
        assert stopped.code == 2
        assert "Cannot reach the cluster" in stopped.output
        assert node.run("ls", "/var/lib/pacemaker/cib") == ""

        form_cluster(members)
        create(node, "resources", primitive("guest", {"cpu": 1, "hv_memory": 256}))
        assert location(node, "guest") == ["alpha"]
        started, epoch = last_operations(node, "guest"), int(node.cib().get("epoch"))

        bare = play(members, strategy="balanced")
        assert bare.code == 2
        assert "would stop guest (alpha)" in bare.output
        assert int(node.cib().get("epoch")) == epoch

        wanted = {"strategy": "balanced", "from_facts": True, "reserved": {"cpu": 0}}
        for changed in (1, 0):
            played = play(members, **wanted)
            assert (played.code, played.changed) == (0, changed), played.output
            assert f"alpha online cpu {os.cpu_count()} 1 {os.cpu_count() - 1}" in played.output
            assert int(node.cib().get("epoch")) == epoch + 1
        assert node.run("crm_attribute", "--name", "placement-strategy", "--query", "--quiet").strip() == "balanced"
        assert location(node, "guest") == ["alpha"]
        assert last_operations(node, "guest") == started


def test_two_nodes_with_the_real_node_agent(tmp_path):
    with nodes(tmp_path, "alpha", "beta") as members:
        form_cluster(members)
        node, cpus = members[0], os.cpu_count()
        monitor = MONITOR.format("agent").replace("60s", "2s")
        agent = primitive("agent", None, "heartbeat:NodeUtilization", {"utilization_cpu_reservation": 0}, inner=monitor)
        create(node, "resources", clone("agents", agent))
        create(node, "resources", primitive("guest", {"cpu": 1, "hv_memory": 256}, meta={"resource-stickiness": 100}))
        until("the agent to write", lambda: all("hv_memory" in capacity(node, each.name) for each in members))
        started = last_operations(node, "guest")
        assert capacity(node, "beta")["cpu"] == str(cpus)

        shown = play(members)
        assert (shown.code, shown.changed) == (0, 0), shown.output
        assert "hv_memory is 0 on alpha, beta" in shown.output

        # The node that is not the controller writes, as the last host of the play.
        if node.cib().get("dc-uuid") == "2":
            members.reverse()
        writer = f"host-of-{members[1].name}"
        reserved = {"cpu": 0.5, "host_memory": None}
        wanted = {"strategy": "balanced", "from_facts": True, "reserved": reserved, "cpu_factor": 10}
        order = {"group": ",".join(f"host-of-{each.name}" for each in members)}
        epoch = int(node.cib().get("epoch"))
        played = play(members, **wanted, **order, allow_disruption=True)
        assert (played.code, played.changed) == (0, 1), played.output
        assert f"changed: [{writer}]" in played.output
        assert "lets the change restart agent" in played.output
        assert int(node.cib().get("epoch")) == epoch + 2  # the agent is turned off before the values change

        # The restarted agent still writes host_memory, which shows that its monitor has run, but no longer cpu.
        for each in members:
            node.run("crm_attribute", "--node", each.name, "--utilization", "--name", "host_memory", "--delete")
        until("the agent to write again", lambda: all("host_memory" in capacity(node, each.name) for each in members))
        for each in members:
            assert capacity(each, each.name)["cpu"] == str(cpus * 10 - 5)
            assert capacity(each, each.name)["hv_memory"] != "0"
        assert last_operations(node, "guest") == started
        again = play(members, **wanted)
        assert (again.code, again.changed) == (0, 0), again.output
