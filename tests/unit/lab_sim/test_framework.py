import json
import re
from pathlib import Path

import lab.sim
import pytest
from lab.sim.kinds import CONFIG_MAP, NODE_POOL
from lab.sim.knobs import Knobs
from lab.sim.samples import node_pool
from lab.sim.world import World

HERE = Path(lab.sim.__file__).parent
POOL = NODE_POOL.path("cnf", "clusters")


def call(transport, method, target, body=None):
    status, answer = transport.send(method, target, body and json.dumps(body).encode(), [])
    return status, json.loads(answer)


def test_the_simulators_import_nothing_of_the_collection():
    sources = {path: path.read_text() for path in HERE.rglob("*.py")}
    imports = re.compile(r"^\s*(from|import)\s.*\b(ansible\w*|plugins|module_utils|support)\b", re.MULTILINE)
    assert len(sources) > 20
    assert [path for path, text in sources.items() if imports.search(text)] == []


def test_the_readmes_world_runs():
    exec(re.search(r"## A World\s+```python(.*?)```", (HERE / "README.md").read_text(), re.DOTALL)[1], {})


def test_generations_versions_status_and_finalizers():
    world = World()
    api = world.transport("management")
    made = call(
        api, "POST", NODE_POOL.path(None, "clusters"), node_pool("cnf", world.release_image, "nfv", replicas=0)
    )[1]
    world.settle()
    stale = {"metadata": {"resourceVersion": made["metadata"]["resourceVersion"]}, "spec": {"replicas": 1}}
    assert call(api, "PATCH", POOL, stale)[0] == 409
    assert call(api, "PATCH", POOL, {"spec": {"autoScaling": {"min": 1, "max": 2}}})[0] == 422
    labelled = call(api, "PATCH", POOL, {"metadata": {"labels": {"a": "b"}}, "status": {"replicas": 9}})[1]
    assert (labelled["metadata"]["generation"], labelled["status"]["replicas"]) == (1, 0)
    assert call(api, "PATCH", f"{POOL}?dryRun=All", {"spec": {"replicas": 2}})[1]["spec"]["replicas"] == 2
    assert call(api, "PATCH", POOL, {"spec": {"replicas": 1}})[1]["metadata"]["generation"] == 2
    call(api, "DELETE", POOL)
    assert "deletionTimestamp" in call(api, "GET", POOL)[1]["metadata"]
    world.settle()
    assert call(api, "GET", POOL)[0] == 404


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("labelSelector=tier%3Dgold", "a"),
        ("labelSelector=tier!%3Dgold", "bc"),
        ("labelSelector=tier,tier+notin+(gold,+tin)", "b"),
        ("labelSelector=tier+in+(gold,iron)", "ab"),
        ("labelSelector=!tier", "c"),
        ("fieldSelector=metadata.name%3Db", "b"),
    ],
)
def test_selectors(query, found):
    world = World()
    for name, labels in (("a", {"tier": "gold"}), ("b", {"tier": "iron"}), ("c", None)):
        world.guest.create(CONFIG_MAP, CONFIG_MAP.new(name, "x", labels))
    items = call(world.transport("guest"), "GET", f"/api/v1/namespaces/x/configmaps?{query}")[1]["items"]
    assert "".join(item["metadata"]["name"] for item in items) == found


def test_an_owners_deletion_takes_what_it_owns():
    store = World().guest
    owner = store.create(CONFIG_MAP, CONFIG_MAP.new("owner", "x"))
    store.create(CONFIG_MAP, CONFIG_MAP.new("owned", "x", owner=owner))
    store.remove(CONFIG_MAP, owner)
    assert store.list(CONFIG_MAP) == []


def test_the_control_plane_namespace_can_be_denied():
    api = World().transport("management", deny_control_plane=True)
    paths = [CONFIG_MAP.path(None, namespace) for namespace in ("clusters", "clusters-demo", None)]
    assert [call(api, "GET", path)[0] for path in paths] == [200, 403, 403]


def test_knobs_are_put_back_after_a_block(tmp_path):
    knobs = Knobs(tmp_path)
    knobs.set(speed=2)
    with knobs.using(speed=9, never_joins=["cnf"]):
        assert Knobs(tmp_path).read() == {"speed": 9, "never_joins": ["cnf"]}
    assert knobs.read() == {"speed": 2}
