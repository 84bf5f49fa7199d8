"""Other tests prove "no write" and "as it was" with these instruments, so each must be able to say otherwise."""

import ipaddress
import subprocess

from lab.faults import DROP_AFTER, first_try


def kubectl(lab, *arguments, env=None):
    command = [lab.layout.run / "bin/kubectl", "--cache-dir", lab.layout.run / "kubectl", *arguments]
    return subprocess.run(command, env=env, capture_output=True).returncode


def test_the_log_shows_a_users_writes_and_the_proxy_loses_their_answers(lab):
    mark, counts = lab.requests.mark(), []
    create = ("create", "configmap", "instrument", "--namespace=default")
    schedule = first_try(DROP_AFTER, when=lambda call: call.is_write)
    with lab.faults(schedule, after_write=lambda count, _call: counts.append(count)) as proxy:
        assert kubectl(lab, *create, "--dry-run=server", env=proxy.env) == 0
        assert kubectl(lab, *create, "--kubeconfig", proxy.env["LAB_GUEST_KUBECONFIG"], env=proxy.env) != 0
    assert lab.guest.delete("ConfigMap", "instrument", "default") and counts == [1]
    writes = [(each.service, each.method, each.user) for each in lab.requests.writes_since(mark)]
    assert writes == [("clusters/demo", "POST", "system:admin")]


def test_a_snapshot_sees_a_change_anywhere_and_reset_undoes_it(lab):
    fresh = lab.snapshot()
    lab.guest.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "instrument"}})
    held = {"name": "held", "namespace": "instrument", "finalizers": ["example.com/never"]}
    lab.guest.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": held})
    lab.management.patch("HostedCluster", "demo", {"metadata": {"labels": {"changed": "yes"}}}, "clusters")
    expected = {"clusters/demo: ConfigMap instrument/held", "management: HostedCluster clusters/demo"}
    if "openstack" in lab.parts:
        lab.cloud("tenant").network.create_network(name="instrument")
        expected.add("cloud: network instrument")
    assert expected <= {key for key, value in lab.snapshot().items() if fresh.get(key) != value}
    lab.reset()
    after = lab.snapshot()
    assert [after.get(key) for key in expected] == [fresh.get(key) for key in expected]


def test_every_socket_of_the_lab_is_on_loopback(lab):
    processes = filter(None, map(lab.layout.processes.find, lab.layout.processes.names()))
    ends = [
        end for process in processes for each in process.net_connections() for end in (each.laddr, each.raddr) if end
    ]
    assert ends and [end for end in ends if not ipaddress.ip_address(end.ip).is_loopback] == []
