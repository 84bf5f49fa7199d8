from support.lab_node_config import life_cycle


def test_a_sysctl_is_live_and_a_module_reboots_each_node_once(lab):
    node, servers, reboots = life_cycle(lab, {"name": "demo", "platform": "standalone"}, lab.snapshot)
    assert (servers, reboots) == (0, {node: 1})
