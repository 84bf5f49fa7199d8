"""The generated reference is current, and the site's JSON Schema agrees with the parser.

The schema must accept whatever the parser accepts, and refuse whatever the parser refuses for its shape.
The parser also refuses what no schema can know, such as a reference to a pool that does not exist.
"""

import copy
import json
import os
import random
from collections import Counter

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.cnf.tuning.plugins.module_utils._core.options import SHAPE
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems, ValidationError, invalid
from ansible_collections.cnf.tuning.plugins.module_utils._pacemaker.request import check_request
from ansible_collections.cnf.tuning.plugins.module_utils._platform.choice import platform_of
from ansible_collections.cnf.tuning.plugins.module_utils._site.arguments import CHECK_ARGUMENTS
from ansible_collections.cnf.tuning.plugins.module_utils._site.offline import plan_site
from ansible_collections.cnf.tuning.plugins.module_utils._site.site import check_seconds
from ansible_collections.cnf.tuning.plugins.module_utils._site.variables import VARIABLES
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import Context
from jsonschema import Draft7Validator
from support.needs import CHECKOUT

from tools.reference import pages, plugins
from tools.reference.schema import site_schema
from tools.reference.site import describe, site_keys

EVERYTHING = bool(os.environ.get("CNF_ALL_EDITS"))
KEYS = site_keys()
SCHEMA = Draft7Validator(site_schema(KEYS))
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}}
POD["spec"] = {"containers": [{"name": "app", "image": "registry.example.com/app:1"}]}
FULL = yaml.safe_load((CHECKOUT / "tests" / "support" / "full_site.yml").read_text())
EXAMPLES = {
    path.name: site
    for path in sorted((CHECKOUT / "docs" / "examples").rglob("*.yml"))
    if "$schema=" in path.read_text() and (site := yaml.safe_load(path.read_text()))
}
SITES = {**EXAMPLES, "full_site.yml": FULL}
VALUES = {
    "null": [None],
    "type": [True, False, 7, 1.5, "word", "", [], ["word"], [7], [None], [[]], {}, {"word": 1}, [{"word": 1}]],
    "lenient": ["2", " 2 ", "2.0", "1_0", "1e1", "0.5", "yes", "Off", "TRUE", 0, 1],
    "range": [-1, 10**12],
}


def by_ansible(spec, given):
    try:
        result = ArgumentSpecValidator(spec).validate(given)
    except TypeError as error:  # how it refuses a number in place of a mapping with options
        raise ValidationError([invalid("options", None, str(error))]) from error
    if result.error_messages:
        raise ValidationError(invalid("options", None, message) for message in result.error_messages)
    return result.validated_parameters


def refusals(site):
    """The errors of the offline plan and the Pacemaker request, given the variables as the playbooks pass them."""
    given = {name.removeprefix("cnf_"): copy.deepcopy(site[name]) for name in VARIABLES if site.get(name)}
    given.update(hosted_cluster=given.get("cluster"), site_timeout=site.get("cnf_timeout"), variables=list(site))
    given = {name: value for name, value in given.items() if name in CHECK_ARGUMENTS and value is not None}
    role, problems = plugins.roles()["pacemaker_utilization"]["options"], Problems()
    try:
        params = by_ansible(CHECK_ARGUMENTS, given)
        own = by_ansible(role, {name: site[name] for name in role if site.get(name) is not None})
        factor = own["pacemaker_utilization_cpu_factor"]
        request = by_ansible({"cpu_factor": {"type": "int"}}, {} if factor in (None, "") else {"cpu_factor": factor})
    except ValidationError as refusal:
        return [(SHAPE, str(one)) for one in refusal.problems]
    check_request({**request, **{key: own[f"pacemaker_utilization_{key}"] for key in ("nodes", "resources")}}, problems)
    if site.get("cnf_lock_timeout") is not None:
        check_seconds(site["cnf_lock_timeout"], "cnf_lock_timeout", problems)
    params.update(release=None, dest=None, rendered={"*": {"texts": [json.dumps(POD)]}})
    try:
        plan_site(Context(platform=platform_of(params)), params)
    except ValidationError as refusal:
        problems.errors += refusal.problems
    return [(one.code, str(one)) for one in problems.errors]


def mappings(value, keys, path=()):
    """Each mapping of a site that has keys of its own, with its path."""
    yield path, value, keys
    for name, key in keys.items():
        inner = value.get(name) if key.options else None
        for step, entry in enumerate(inner) if isinstance(inner, list) else [(None, inner)]:
            if isinstance(entry, dict):
                yield from mappings(entry, key.options, (*path, name) if step is None else (*path, name, step))


def edited(site, path, remove=None, /, **values):
    site = mapping = copy.deepcopy(site)
    for step in path:
        mapping = mapping[step]
    mapping.pop(remove, None)
    mapping.update(values)
    return site


def is_valid(site, original):
    """The variables that an edit has left alone are known to be valid, and take most of the time."""
    return SCHEMA.is_valid(
        {name: value for name, value in site.items() if name not in original or repr(value) != repr(original[name])}
    )


def edits(site, every_key):
    """The kind of each edit, and the arguments of `edited`."""
    for path, mapping, keys in mappings(site, KEYS):
        yield "unknown key", path, None, {"colour": "blue"}
        for name, key in keys.items():
            if name in mapping:
                value = mapping[name]
                yield "missing key", path, name, {}
                for slip in (name[:-1], f"{name}s", name.upper()):
                    yield "misspelt key", path, name, {slip: value}
                if isinstance(value, list) and value:
                    yield "lenient", path, None, {name: value[0]}
                if isinstance(value, (int, float)):
                    yield "lenient", path, None, {name: str(value)}
            if name in mapping or every_key:
                bounds = [bound + step for bound in (key.least, key.most) if bound is not None for step in (-1, 0, 1)]
                near = [str(choice).swapcase() for choice in key.choices] + [str(choice) for choice in key.choices]
                values = {**VALUES, "range": VALUES["range"] + bounds, "choice": [*key.choices, *near]}
                yield from ((kind, path, None, {name: value}) for kind in values for value in values[kind])


def test_the_committed_files_are_current():
    stale = [path for path, text in pages.generated().items() if (CHECKOUT / path).read_text() != text]
    assert stale == [], "Run make docs"


def test_the_schema_is_valid_and_has_every_variable():
    Draft7Validator.check_schema(SCHEMA.schema)
    assert {name for name in KEYS if name.startswith("cnf_")} == set(VARIABLES)


def test_every_key_is_described_in_sentences_with_no_markup_left():
    for part in (SCHEMA.schema, *SCHEMA.schema["definitions"].values()):
        for name, rule in part.get("properties", {}).items():
            sentences = rule["description"].removesuffix(".").split(". ")
            assert rule["description"].endswith(".") and len(set(sentences)) == len(sentences), name
            assert plugins.markdown(rule["description"]) == rule["description"], name


@pytest.mark.parametrize(
    ("written", "message"),
    [({}, "size has no description"), ({"size": "A size.", "old": "Gone."}, "describes old, which the parser")],
)
def test_the_generator_refuses_a_key_or_a_description_that_is_alone(written, message):
    with pytest.raises(ValueError, match=message):
        describe({"size": {"type": "int"}}, written, {})


@pytest.mark.parametrize("name", SITES)
def test_both_accept_the_examples(name):
    assert [error.message for error in SCHEMA.iter_errors(SITES[name])] == []
    assert refusals(SITES[name]) == []


def test_the_schema_accepts_a_fleets_variables():
    fleet = yaml.safe_load((CHECKOUT / "docs" / "examples" / "fleet.yml").read_text())["all"]
    assert SCHEMA.is_valid({**fleet["vars"], **fleet["hosts"]["edge"]})


def test_the_edits_reach_every_key():
    assert {"site.yml", "standalone.yml", "5g-core.yml", "pacemaker.yml"} < EXAMPLES.keys()
    reached = {key.path for _path, _mapping, keys in mappings(FULL, KEYS) for key in keys.values()}
    assert {key.path for variable in KEYS.values() for key in variable.walk()} == reached


@pytest.mark.parametrize("text", ["{{ mine }}", "a-{% if x %}b{% endif %}", "$ANSIBLE_VAULT;1.1;AES256\n3132\n"])
def test_an_expression_or_a_secret_can_stand_for_any_value(text):
    for path, mapping, keys in mappings(FULL, KEYS):
        variables = edited(FULL, path, **dict.fromkeys(keys, text))
        entries = edited(FULL, path, **{name: [text] for name in mapping if isinstance(mapping[name], list)})
        for site in (variables, entries):
            assert is_valid(site, FULL), path


def test_each_range_is_the_parsers():
    """The agreement below cannot see a range that is too wide, since the parser's refusal is not one of shape."""
    seen = set()
    for path, _mapping, keys in mappings(FULL, KEYS):
        for name, key in keys.items():
            for bound, step in ((key.least, -1), (key.most, 1)):
                if key.type in ("int", "float") and bound is not None and (key.path, step) not in seen:
                    seen.add((key.path, step))
                    inside, outside = (edited(FULL, path, **{name: value}) for value in (bound, bound + step))
                    assert not is_valid(outside, FULL), key.path
                    within, beyond = (
                        {text.rpartition(": ")[2] for _code, text in refusals(one)} for one in (inside, outside)
                    )
                    assert beyond - within, key.path
    assert len(seen) > 40


@pytest.mark.parametrize("name", SITES)
def test_the_schema_and_the_parser_agree_on_edited_sites(name):
    site, counts, wrong = SITES[name], Counter(), []
    chosen = list(edits(site, every_key=site is FULL))
    some, many = (150, len(chosen)) if site is FULL else (10, min(500, len(chosen)))
    chosen = random.Random(name).sample(chosen, many if EVERYTHING else some)
    for kind, path, removed, values in chosen:
        changed = edited(site, path, removed, **values)
        errors, valid = refusals(changed), is_valid(changed, site)
        if (valid and any(code == SHAPE for code, _text in errors)) or (not valid and not errors):
            wrong.append((path, removed, values, errors))
        counts["both accept" if not errors else "only the parser refuses" if valid else "both refuse", kind] += 1
    print(name, *(f"{count} {verdict}: {kind}" for (verdict, kind), count in sorted(counts.items())), sep="\n")
    assert not wrong, "\n".join(map(str, wrong))
