"""Verdicts that depend on where a quota is, and on the CPUs that a container is confined to."""

from support.cgroup_trees import NONE, Box, Layout, Node

OPENSHIFT = Layout(2, True, "crun")


def test_a_cpuset_no_larger_than_the_limit_holds_it_without_a_quota(from_files):
    node = Node(OPENSHIFT)
    node.add("pod", [Box(4, NONE, "2-3")], NONE)
    (row,) = from_files(node)["containers"]
    assert (row["verdict"], row["notes"]) == ("ok", ["no quota holds the limit, but the cpuset does"])


def test_without_the_kubelets_version_both_remedies_are_named(from_files):
    node = Node(OPENSHIFT)
    node.add("pod", [Box(2, 200000, "2-3")], 200000)
    (row,) = from_files(node, version=None)["containers"]
    assert row["verdict"] == "pinned_with_quota" and "From Kubernetes 1.33" in row["mend"] and "Before" in row["mend"]
