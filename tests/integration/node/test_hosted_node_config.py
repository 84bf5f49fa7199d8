from support.lab_node_config import life_cycle


def test_a_sysctl_is_live_and_a_module_replaces_each_node_once(lab):
    _node, servers, reboots = life_cycle(lab, {"name": "demo"}, lab.snapshot)
    assert (servers, reboots) == (1, {})
