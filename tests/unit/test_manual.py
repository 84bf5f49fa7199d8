"""The manual's links lead somewhere, and each of its examples is exercised.

A site is planned here, and a command is parsed. Any other block has to be taken by a test that runs it, through
`example` or `follow` of support.manual, or be part of a file in docs/examples.
"""

import ast
import re
import shlex
import textwrap
from functools import cache
from pathlib import Path

import pytest
import yaml
from ansible.cli.galaxy import GalaxyCLI
from ansible.cli.playbook import PlaybookCLI
from ansible_collections.cnf.tuning.plugins.module_utils._core.tags import TAGS
from ansible_collections.cnf.tuning.plugins.module_utils._site.variables import VARIABLES
from support.charts import rendered
from support.manual import DOCS, PAGES, blocks_of, example, lines_not_in
from support.needs import CHECKOUT
from support.running import run_module
from support.sites import EXAMPLES, example_site

BLOCKS = [block for page in PAGES for block in blocks_of(page)]
# What these examples are warned of offline. All others give no warning.
WARNINGS = {("manage-standalone-pools.md", "Tune nodes that exist"): ["are not read here"]}
# tests/package/test_deploys.py takes one line with each of these beginnings from that page.
RUN_FROM_THE_PACKAGE = re.compile("pip install |cnf-lab run --platform (hosted|standalone) ")


class SiteLoader(yaml.SafeLoader):
    pass


SiteLoader.add_constructor("!unsafe", SiteLoader.construct_yaml_str)


@cache
def texts(*patterns):
    return [path.read_text() for pattern in patterns for path in CHECKOUT.glob(pattern) if path.is_file()]


@cache
def taken_by_other_tests():
    source = "".join(text for text in texts("tests/**/*.py") if "support.manual" in text)
    calls = re.findall(r'\bexample\(\s*("[^()]*")\s*\)', source)
    tutorials = re.findall(r'\bfollow\("([^"]*)"', source)
    return {example(*ast.literal_eval(call)) for call in calls}.union(*(blocks_of(DOCS / page) for page in tutorials))


def plan(site):
    parts = ("networks", "pools", "sriov", "projects", "resource_override", "workloads", "rules", "acceptance")
    arguments = {part: site[f"cnf_{part}"] for part in parts if f"cnf_{part}" in site}
    for one in site.get("cnf_workloads", []):
        if "helm" in one:
            arguments["rendered"] = rendered(EXAMPLES / one["helm"]["chart"], one["name"], **one["helm"]["values"])
    platform = site["cnf_cluster"].get("platform", "hosted")
    return run_module("site_plan", {**arguments, "platform": platform, "variables": list(site)})


def on_the_example_site(block):
    """The block's variables replace the example's, but its pools and networks are merged with those of that name."""
    site, given = example_site(), yaml.load(block.text, SiteLoader)
    for name in given.keys() & {"cnf_pools", "cnf_networks"}:
        entries = {one["name"]: one for one in site[name]}
        given[name] = [{**entries.pop(one["name"], {}), **one} for one in given[name]] + list(entries.values())
    return {**site, **given}


def check_site(block):
    result = plan(on_the_example_site(block))
    output = "\n".join([result.get("msg", ""), *result.get("summary", []), *result["warnings"]])
    shown = [one for one in blocks_of(block.page) if (one.kind, one.heading) == ("text", block.heading)]
    assert [line for one in shown for line in lines_not_in(output, one)] == [], output
    assert result["failed"] == any("breaks the rule" in one.text for one in shown), output
    if not result["failed"]:
        expected = WARNINGS.get((block.page.name, block.heading), [])
        assert [text for text in result["warnings"] if not any(part in text for part in expected)] == []


def parsed(cli, words):
    command = cli(words)
    command.init_parser()
    return command.parser.parse_args(words[1:])


def check_playbook_command(words):
    given = parsed(PlaybookCLI, words)
    (playbook,) = given.args
    assert (CHECKOUT / "playbooks" / f"{playbook.removeprefix('cnf.tuning.')}.yml").exists()
    assert {tag for tags in [*given.tags, *given.skip_tags] for tag in tags.split(",")} <= TAGS.keys()
    for value in given.extra_vars:
        if value.startswith("@"):
            assert value.endswith("/site.yml") or Path(value[1:]).exists()
        else:
            assert set(yaml.safe_load(value) if value.startswith("{") else [value.split("=")[0]]) <= set(VARIABLES)


def check_command(words):
    if words[0] == "ansible-playbook":
        check_playbook_command(words)
    elif words[0] == "ansible-galaxy":
        parsed(GalaxyCLI, words)
    elif words[0] == "make":
        assert f"\n{words[1]}:" in (CHECKOUT / "Makefile").read_text()
    else:
        assert words[:3] == ["pip", "install", "-r"], "No test runs this command"
        assert (CHECKOUT / words[3].removeprefix("~/.ansible/collections/ansible_collections/cnf/tuning/")).exists()


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_each_block_is_exercised(block, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    if block.kind == "site":
        check_site(block)
    elif block in taken_by_other_tests():
        assert block.text.strip()
    elif block.kind == "sh":
        for line in block.text.replace("\\\n", "").splitlines():
            if not (block.page.name == "test-your-playbook.md" and RUN_FROM_THE_PACKAGE.match(line)):
                check_command(shlex.split(line, comments=True))
    elif block.kind == "text":
        after_a_site = any((one.kind, one.heading) == ("site", block.heading) for one in blocks_of(block.page))
        assert after_a_site or block.page.name == "design.md", "No test compares this output"  # that page has diagrams
    else:
        indented = [textwrap.indent(block.text, " " * depth) for depth in range(0, 10, 2)]
        assert any(one in text for one in indented for text in texts("docs/examples/**/*.yml")), "No test runs this"


def test_the_line_for_editors_names_the_schema():
    line = example("reference/site-file.md", "text").text
    assert (DOCS / line.strip().removeprefix("# yaml-language-server: $schema=")).is_file()


@pytest.mark.parametrize("path", sorted(EXAMPLES.iterdir()), ids=lambda path: path.name)
def test_each_example_file_is_used_by_a_test(path):
    used = re.compile(rf"""(examples/|"){re.escape(path.name)}\b""")
    tutorials = [block.text for block in taken_by_other_tests()]
    assert any(map(used.search, [*texts("tests/**/*.py", "extensions/**/*.yml"), *tutorials]))


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^-\w ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize(
    "page", [*PAGES, CHECKOUT / "CONTRIBUTING.md"], ids=lambda page: str(page.relative_to(CHECKOUT))
)
def test_links_lead_somewhere(page):
    broken = [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_index_has_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {path for path, _anchor in links(index)} == {index}


def test_each_page_that_the_source_names_exists():
    source = texts("*.md", "changelogs/*.yaml", "docs/examples/**/*.yml", "playbooks/**/*.yml", "roles/**/*.yml")
    source = [*source, *texts("plugins/**/*.py", "plugins/**/*.yml", "tests/**/*.py")]
    named = set(re.findall(r"(?<![\w/])docs/[-\w/.]+\.(?:md|yml|json)\b", "\n".join(source)))
    assert named
    assert sorted(path for path in named if not (CHECKOUT / path).exists()) == []
