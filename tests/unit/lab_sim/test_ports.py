"""The fake cloud answers a machine's ports as Neutron does. tests/integration/cloud holds it to the real one."""

import pytest
from lab.sim.cloud import PortRefused
from lab.sim.world import World


@pytest.mark.parametrize(
    ("owned", "port_security", "policy", "refusal"),
    [
        (False, False, None, "got 400"),
        (True, False, None, "got 400"),
        (False, True, "Disabled", "got 403"),
        (False, True, "Enabled", "got 403"),
        (False, True, None, None),
        (True, False, "Disabled", None),
    ],
)
def test_a_refused_port_leaves_no_server(owned, port_security, policy, refusal):
    cloud = World().cloud
    port = {"network": {"id": cloud.add_network("n3", None, owned, port_security)}, "portSecurityPolicy": policy}
    error = cloud.boot("m", {"flavor": "nfv", "ports": [port]}).exception()
    if refusal:
        assert isinstance(error, PortRefused) and error.port == "m-1" and refusal in str(error)
    assert list(cloud.servers) == ([] if refusal else ["m"])
