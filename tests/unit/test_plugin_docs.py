"""Each module's documentation agrees with its argument spec, and its examples are valid calls."""

import importlib
import re
from unittest import mock

import pytest
import yaml
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from support.needs import CHECKOUT

PLUGINS = "ansible_collections.cnf.tuning.plugins"
MODULES = sorted(path.stem for path in (CHECKOUT / "plugins" / "modules").glob("*.py") if path.stem != "_installed")
ROLES = sorted(path.name for path in (CHECKOUT / "roles").iterdir())
RULES = ("mutually_exclusive", "required_together", "required_one_of", "required_if", "required_by")


class Constructed(Exception):
    pass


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


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_are_valid_calls(name):
    examples = list(calls(yaml.safe_load(importlib.import_module(f"{PLUGINS}.modules.{name}").EXAMPLES)))
    assert name in dict(examples)
    assert [fault for called, arguments in examples for fault in faults_of(called, arguments)] == []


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
