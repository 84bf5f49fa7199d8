import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from ansible_collections.cnf.tuning.plugins.module_utils._core.preview import change_list

OURS = {"labels": {"cnf.tuning/managed": "true"}, "annotations": {"cnf.tuning/pool": "{}"}}


def change(before, after):
    return Change("Thing a", before, after, list)


def test_the_list_is_short_but_names_what_is_deleted():
    changes = [f"{action} ResourceQuota p{number}/q" for number in range(9) for action in ("delete", "create")]
    assert change_list([*changes, "update flavor my flavor"]) == [
        "create ResourceQuota (9): p0/q, p1/q, p2/q, p3/q, p4/q, p5/q and 3 more",
        "update flavor: my flavor",
        "delete ResourceQuota (9): " + ", ".join(f"p{number}/q" for number in range(9)),
    ]


def test_a_part_of_a_resource_is_listed_by_the_resources_name():
    changes = ["update extra specs of flavor a", "update extra specs of flavor b", "update flavor end of day"]
    assert change_list(changes) == ["update extra specs of flavor (2): a, b", "update flavor: end of day"]


def test_a_diff_leaves_out_ownership_labels_and_keeps_what_has_an_effect():
    after = {"metadata": {**OURS, "name": "a"}, "tags": ["cnf_tuning:created", "x"], "cnf.tuning/tier": "cnf", "e": {}}
    assert change(None, after).diff()["after"] == {
        "metadata": {"name": "a"},
        "tags": ["x"],
        "cnf.tuning/tier": "cnf",
        "e": {},
    }


def test_a_change_of_marks_alone_still_has_a_diff():
    assert change({"metadata": {"name": "a"}}, {"metadata": {**OURS, "name": "a"}}).diff()["after"]["metadata"][
        "labels"
    ]


@pytest.mark.parametrize(
    ("before", "after", "fields"),
    [
        (None, {"a": 1}, [("", "present", "missing")]),
        ({"spec": {"replicas": 3}}, {"spec": {"replicas": 1}}, [("spec.replicas", "1", "3")]),
        ({"spec": {}}, {"spec": {"taints": [{"key": "cnf"}]}}, [("spec.taints", '[{"key": "cnf"}]', "none")]),
        ({"c": [{"image": "a", "x": 1}]}, {"c": [{"image": "b", "x": 1}]}, [("c[0].image", "b", "a")]),
        ({"t": "a: 1\n  b: 2\n"}, {"t": "a: 1\n  b: 3\n"}, [("t", "b: 3", "b: 2")]),
    ],
)
def test_each_difference_has_its_field_wanted_and_found(before, after, fields):
    assert [tuple(field.values()) for field in change(before, after).differences()] == fields
