"""What CONTRIBUTING.md says of the code: imports go only downwards, no stage imports another, and each is wired in."""

import ast
import graphlib
import re

from ansible_collections.cnf.tuning.plugins.module_utils._core.tags import TAGS
from ansible_collections.cnf.tuning.plugins.module_utils._site.playbook import _DEPLOY, _TEARDOWN
from ansible_collections.cnf.tuning.plugins.module_utils._site.stage_input import ROLES, STAGE_VARIABLES
from support.needs import CHECKOUT

ROOT = CHECKOUT / "plugins" / "module_utils"
LAYERS = (
    *("_site", "_report", "_acceptance", "_verify", "_stages", "_platform", "_node"),
    *("_olm", "_kube", "_openstack", "_model", "_pacemaker", "_core"),
)
SHARED_BY_STAGES = ("base", "cloud")


def imports():
    """Each pair of importing and imported file, as tuples of names."""
    for path in ROOT.rglob("*.py"):
        own = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert node.level or "ansible_collections.cnf" not in node.module, path
                base = (*own[: -node.level], *(node.module.split(".") if node.module else ()))
                for name in node.names if node.level else ():
                    yield own, (*base, name.name) if ROOT.joinpath(*base).is_dir() else base


IMPORTS = sorted(set(imports()))


def test_every_folder_is_a_layer():
    assert {own[0] for own, _other in IMPORTS} == set(LAYERS)


def test_imports_go_only_downwards():
    assert [(own, other) for own, other in IMPORTS if LAYERS.index(other[0]) < LAYERS.index(own[0])] == []


def test_no_stage_imports_another():
    between = [(own, other) for own, other in IMPORTS if own[0] == other[0] == "_stages" and own[1] != other[1]]
    assert between and [pair for pair in between if pair[1][1] not in SHARED_BY_STAGES] == []


def test_pacemaker_and_the_model_keep_apart():
    assert [(own, other) for own, other in IMPORTS if (own[0], other[0]) == ("_model", "_pacemaker")] == []
    assert {other[0] for own, other in IMPORTS if own[0] == "_pacemaker"} == {"_pacemaker", "_core"}


def test_no_files_import_each_other():
    order = graphlib.TopologicalSorter()
    for own, other in IMPORTS:
        order.add(own, other)
    assert len(list(order.static_order())) == len({name for pair in IMPORTS for name in pair})


def test_only_the_hosted_platform_knows_hypershifts_pool_label():
    knowing = {path.relative_to(ROOT).parts[:2] for path in ROOT.rglob("*.py") if "POOL_LABEL" in path.read_text()}
    assert knowing == {("_platform", "hosted")}


def test_every_stage_has_a_tag_and_is_run_by_both_playbooks():
    assert set(STAGE_VARIABLES) == {stage for stages in TAGS.values() for stage in stages} - {"verify"}
    assert [name for name in _DEPLOY if not name.startswith("prune")] == list(STAGE_VARIABLES)
    assert sorted(_TEARDOWN) == sorted(STAGE_VARIABLES)
    assert all((CHECKOUT / "roles" / role / "tasks" / "converge.yml").exists() for role in ROLES.values())


def test_the_contributors_guide_has_the_layers_in_order_and_names_files_that_exist():
    guide = (CHECKOUT / "CONTRIBUTING.md").read_text()
    assert tuple(re.findall(r"(?m)^\| `(_\w+)` \|", guide)) == LAYERS
    paths = re.findall(r"`((?:_\w+|docs|meta|playbooks|plugins|roles|tests|tools)/[-\w./]*)`", guide)
    missing = [path for path in paths if not ((ROOT if path.startswith("_") else CHECKOUT) / path).exists()]
    assert {path for path in missing if "notes" not in path} == set()  # `notes` is the guide's made-up stage


def test_every_stored_label_and_annotation_is_in_the_reference():
    source = "".join(path.read_text() for path in ROOT.rglob("*.py"))
    keys = re.findall(r'ANNOTATION_PREFIX \+ "([-a-z]+)"', source)
    page = (CHECKOUT / "docs" / "reference" / "ownership.md").read_text()
    assert keys and [key for key in keys if f"`cnf.tuning/{key}" not in page] == []
