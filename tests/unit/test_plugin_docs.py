"""Each plugin's documentation agrees with its code: the options, the examples and the return values."""

import contextlib
import functools
import importlib
import json
import re
from pathlib import Path
from unittest import mock

import pytest
import yaml
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.cnf.tuning.plugins.filter import cpu_lists, resource_override
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.figures import FIELDS
from ansible_collections.cnf.tuning.plugins.module_utils._core.task import Task
from jinja2 import StrictUndefined
from jinja2.nativetypes import NativeEnvironment
from support import golden, returns
from support.needs import CHECKOUT
from support.running import run_module, succeed
from support.sites import example_site
from support.workloads import container, controller

PLUGINS = "ansible_collections.cnf.tuning.plugins"
MODULES = sorted(path.stem for path in (CHECKOUT / "plugins" / "modules").glob("*.py") if path.stem != "_installed")
PUBLIC = [name for name in MODULES if not name.startswith("_")]
FILTERS = {**cpu_lists.FilterModule().filters(), **resource_override.FilterModule().filters()}
ROLES = sorted(path.name for path in (CHECKOUT / "roles").iterdir())
RULES = ("mutually_exclusive", "required_together", "required_one_of", "required_if", "required_by")
# Where a module first turns to a server, a node's files or Pacemaker's tools.
OUTSIDE = (
    *("_kube.connection.HttpTransport", "_openstack.session.Login", "_verify.node.from_files"),
    *("_verify.cfs.audit.scan_files", "_pacemaker.converge.open_tools", "_pacemaker.report.open_tools"),
)


class Constructed(Exception):
    pass


class ReachedOutside(BaseException):
    pass


@functools.cache
def settings_of(name):
    """What the module hands to AnsibleModule."""

    def stop(_module, argument_spec, **settings):
        raise Constructed({"argument_spec": argument_spec, **settings})

    with mock.patch.object(AnsibleModule, "__init__", stop), pytest.raises(Constructed) as constructed:
        importlib.import_module(f"{PLUGINS}.modules.{name}").main()
    return constructed.value.args[0]


def documented_options(name):
    documentation = yaml.safe_load(importlib.import_module(f"{PLUGINS}.modules.{name}").DOCUMENTATION)
    options = {}
    for fragment in documentation.get("extends_documentation_fragment", []):
        namespace, collection, file, *section = fragment.split(".")
        holder = importlib.import_module(f"ansible_collections.{namespace}.{collection}.plugins.doc_fragments.{file}")
        text = getattr(holder.ModuleDocFragment, section[0].upper() if section else "DOCUMENTATION")
        options = {**yaml.safe_load(text)["options"], **options}  # as in Ansible, the earlier fragment wins
    for option, rule in (documentation.get("options") or {}).items():
        options[option] = {**options.get(option, {}), **rule}
    return options


def shape(options, nested):
    return {
        name: {
            "type": rule.get("type", "str"),
            "required": bool(rule.get("required")),
            "default": rule.get("default"),
            "elements": rule.get("elements"),
            "choices": sorted(rule.get("choices", [])),
            "aliases": sorted(rule.get("aliases", [])),
            "options": shape(rule.get(nested, {}), nested),
        }
        for name, rule in options.items()
    }


def calls(tasks):
    for task in tasks:
        for key, value in task.items():
            if key in ("tasks", "block", "rescue", "always"):
                yield from calls(value)
            elif key.startswith("cnf.tuning."):
                yield key.removeprefix("cnf.tuning."), value or {}


def faults_of(name, arguments):
    settings = settings_of(name)
    spec = settings["argument_spec"]
    # A template's value is not known here, so only its option's name can be judged.
    templated = {key: {"type": "raw"} for key, value in arguments.items() if key in spec and "{{" in str(value)}
    validator = ArgumentSpecValidator({**spec, **templated}, **{rule: settings.get(rule) for rule in RULES})
    return validator.validate(arguments).error_messages


@pytest.mark.parametrize("name", MODULES)
def test_the_documentation_agrees_with_the_argument_spec(name):
    settings = settings_of(name)
    assert shape(documented_options(name), "suboptions") == shape(settings["argument_spec"], "options")
    assert settings["supports_check_mode"]


@functools.cache
def examples_of(name):
    return yaml.safe_load(importlib.import_module(f"{PLUGINS}.modules.{name}").EXAMPLES)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_are_valid_calls(name):
    examples = list(calls(examples_of(name)))
    assert name in dict(examples)
    assert [fault for called, arguments in examples for fault in faults_of(called, arguments)] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_a_module_has_three_different_examples(name):
    own = [task for task in examples_of(name) if f"cnf.tuning.{name}" in task]
    told_apart = {json.dumps({**task, "name": None, "register": None}, sort_keys=True) for task in own}
    assert len(told_apart) == len({task["name"] for task in own}) == len(own) >= 3


def filled_in(value, variables):
    if isinstance(value, dict):
        return {key: filled_in(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [filled_in(item, variables) for item in value]
    if not isinstance(value, str) or "{{" not in value:
        return value
    jinja = NativeEnvironment(undefined=StrictUndefined)
    jinja.filters.update({f"cnf.tuning.{name}": one for name, one in FILTERS.items()}, from_json=json.loads)
    expression = jinja.compile_expression(re.fullmatch(r"\{\{(.*)\}\}", value)[1], undefined_to_none=False)
    return expression(lookup=lambda _plugin, path: Path(path).read_text(), **variables)


@pytest.fixture(scope="module")
def recorded():
    """The module and the result of each step of a run of 1.0.0 on the lab."""
    steps = golden.load(CHECKOUT / "tests/integration/golden/record.json")
    return {step: (step.partition(":")[0], result) for step, result in steps.items() if ": " in step}


@pytest.fixture(scope="module")
def play_variables(recorded):
    """The example site, and what the examples take from earlier tasks that need a server."""
    site = example_site()
    return {
        **site,
        "planned": succeed("pool_info", {"networks": site["cnf_networks"], "pools": site["cnf_pools"]}),
        "known": recorded["node_info: deployed"][1],
        "verified": recorded["node_verify: deployed"][1],
        "audit": recorded["cfs_quota_check: deployed"][1],
        "installed": {"upgrade": recorded["olm_operator: present"][1]["csv"]},
        "charts": {"rendered": {}},
        "measured": {"tests": []},
        "inventory_hostname": "node1",
        "ansible_facts": {"processor_vcpus": 8, "memtotal_mb": 16384},
        "ansible_failed_task": {"name": "Deploy"},
        "ansible_failed_result": {"msg": "Timed out"},
    }


def run_offline(name, arguments):
    """The result, or None if the module has found nothing wrong by the time that it turns to something outside."""
    tasks, make = [], Task.of.__func__

    def remembered(*given):
        tasks.append(make(*given))
        return tasks[-1]

    with contextlib.ExitStack() as stack:
        for place in OUTSIDE:
            stack.enter_context(mock.patch(f"{PLUGINS}.module_utils.{place}", side_effect=ReachedOutside))
        stack.enter_context(mock.patch.object(Task, "of", classmethod(remembered)))
        stack.enter_context(contextlib.suppress(ReachedOutside))
        return returns.as_documented(name, succeed(name, arguments, check=True))
    assert list(map(str, tasks[0].problems.errors)) == []
    return None


@pytest.fixture(scope="module")
def run_examples(tmp_path_factory, play_variables):
    """Runs a module's examples among the files that they name. It gives the results of those that came to an end."""
    folder = tmp_path_factory.mktemp("play")
    for part in ("sys/fs/cgroup", "proc"):
        (folder / "evidence/worker-0" / part).mkdir(parents=True)
    (folder / "evidence/worker-0/pods.json").write_text(json.dumps({"items": play_variables["known"]["pods"]}))
    (folder / "upf.yaml").write_text(json.dumps(controller("Deployment", container(name="upf"), name="upf")))

    @functools.cache
    def run_examples(name):
        variables, results = dict(play_variables), []
        for task in examples_of(name):
            for called, arguments in calls([task]):
                with contextlib.chdir(folder):
                    result = run_offline(called, filled_in(arguments, variables))
                if result:
                    variables.setdefault(task.get("register", "_"), result)
                    results.append((called, result))
        return results

    return run_examples


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_pass_all_checks_that_need_no_server(name, run_examples):
    # The other modules fail on a wrong entry. This one hands its error on.
    for called, result in run_examples(name):
        if called == "workload_render":
            assert not any("error" in one for one in result["sources"].values())


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("nodepool", {"hosted_cluster": {"name": "a"}, "pools": [{"name": "a", "replica": 1}]}),
        ("nfv_network", {"cloud": "a", "cluster": {"name": "a"}, "networks": [{"name": "a", "vlan": 5000}]}),
        ("pacemaker_utilization", {"nodes": [{"name": "a", "utilization": {"cpu": "8G"}}]}),
    ],
)
def test_a_wrong_example_would_be_noticed(name, arguments):
    with pytest.raises(AssertionError, match=r"\[0\]"):
        run_offline(name, arguments)


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_has_three_examples_that_produce_what_they_say(name):
    sidecar = CHECKOUT / "plugins" / "filter" / f"{name}.yml"
    text = yaml.safe_load(sidecar.read_text())["EXAMPLES"] if sidecar.exists() else resource_override.EXAMPLES
    shown = {task["ansible.builtin.debug"]["msg"]: task.get("vars", {}) for task in yaml.safe_load(text)}
    assert len(shown) >= 3 and all(f"cnf.tuning.{name}" in template for template in shown)
    for (template, variables), said in zip(shown.items(), re.findall(r"# Produces: (.*)", text), strict=True):
        produced = filled_in(template, variables)
        assert produced == (said if isinstance(produced, str) else yaml.safe_load(said))


def entries_of(entries, path=""):
    for key, entry in entries.items():
        yield f"{path}{key}", entry
        yield from entries_of(entry.get("contains", {}), f"{path}{key}.")


@pytest.mark.parametrize("name", PUBLIC)
def test_each_return_value_has_its_keys_described_or_else_a_sample(name):
    for path, entry in entries_of(returns.documented(name)):
        assert {"description", "returned", "type"} <= entry.keys(), path
        assert "sample" in entry or returns.keys_of(entry), path
        if "sample" in entry:
            assert list(returns.faults_of_value(entry, entry["sample"], path, set())) == []


def test_the_results_of_1_0_0_are_documented_and_lack_only_what_was_added_since(recorded):
    added = {
        path.rpartition(".")[2]
        for name in PUBLIC
        for path, entry in entries_of(returns.documented(name))
        if "version_added" in entry
    }
    faults = {fault for name, result in recorded.values() for fault in returns.faults_of_result(name, result)}
    assert [one for one in faults if not re.fullmatch(rf"(.*\.)?({'|'.join(added)}) is documented and .*", one)] == []


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda pool: pool["topology"]["cpus"][0].update(die=0), "pools[].topology.cpus[].die is returned and not"),
        (lambda pool: pool["left_for_pods"]["numa"]["0"].pop("cpus"), "numa.0.cpus is documented and not returned"),
        (lambda pool: pool["flavor"].update(ram="16G"), "pools[].flavor.ram is documented as int"),
        (lambda pool: pool["networks"][0].update(kind="ovs"), "kind is 'ovs', which is not among"),
    ],
)
def test_a_result_that_differs_from_its_documentation_is_noticed(spoil, fault):
    site = example_site()
    result = run_module("site_plan", {"networks": site["cnf_networks"], "pools": site["cnf_pools"]})
    spoil(result["pools"][0])
    with pytest.raises(AssertionError, match=re.escape(fault)):
        returns.as_documented("site_plan", result)


def test_a_key_that_is_returned_only_sometimes_is_returned_somewhere(recorded, run_examples):
    """The others are required of every result. Those that are left over here need a run that neither source has."""
    seen = set()
    for name, result in [*recorded.values(), *(one for public in PUBLIC for one in run_examples(public))]:
        returns.faults_of_result(name, result, seen)
    unseen = {
        f"{name}:{path}"
        for name in set(PUBLIC) - {"acceptance", "site_import"}
        for path, entry in entries_of(returns.documented(name))
        if id(entry) not in seen and entry["returned"] not in ("always", "success")
    }
    assert {one for one in unseen if not one.endswith((":problems", ":missing"))} == {
        *("cluster_resource_override:ratios.cpuRequestToRequestPercent", "nodepool:hypervisors", "site_check:rules"),
        *("site_check:only.flavors", "site_check:only.networks", "site_check:only.pools"),
        "workload_check:workloads.prediction.pods.hook",
    }


def test_the_documented_figures_are_those_that_a_condition_may_name():
    figures = returns.documented("acceptance")["tests"]["contains"]["results"]["contains"]["figures"]
    documented = {path.rpartition(".")[2] for path, _entry in entries_of(figures["contains"])}
    assert documented == FIELDS["latency"] | FIELDS["forwarding"]


def test_the_modules_that_talk_to_kubernetes_share_an_action_group():
    groups = yaml.safe_load((CHECKOUT / "meta" / "runtime.yml").read_text())["action_groups"]
    assert groups["k8s"] == [name for name in MODULES if "kubeconfig" in settings_of(name)["argument_spec"]]


@pytest.mark.parametrize("role", ROLES)
def test_a_role_describes_each_of_its_variables(role):
    folder = CHECKOUT / "roles" / role
    options = yaml.safe_load((folder / "meta" / "argument_specs.yml").read_text())["argument_specs"]["main"]["options"]
    defaults = yaml.safe_load((folder / "defaults" / "main.yml").read_text())
    tasks = "".join(path.read_text() for path in [*folder.glob("tasks/*"), *folder.glob("vars/*")])
    assert {name for name in defaults if not name.startswith("_")} <= options.keys()
    assert all(name.startswith(f"{role}_") for name in options)
    assert [name for name in options if not re.search(rf"\b{name}\b", tasks + str(list(defaults.values())))] == []
