import json
import textwrap

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core import documents
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import ValidationError
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.options import FIELD_OF
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.schema import SCHEMA
from hypothesis import given, settings
from hypothesis import strategies as st
from support.needs import shared
from support.profiles import build, flavor, manifest

PROFILE = yaml.safe_dump(manifest())


def wrapped(text, name="outer"):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  tuning: |\n" + textwrap.indent(
        text, "    "
    )


def test_every_field_of_the_crd_is_known_and_has_an_option():
    def of_crd(schema, path):
        if "properties" not in schema:
            return {path}
        return {leaf for key, inner in schema["properties"].items() for leaf in of_crd(inner, f"{path}.{key}")}

    def ours(rule, path):
        if not isinstance(rule, dict):
            return {path}
        return {leaf for key, inner in rule.items() for leaf in ours(inner, f"{path}.{key}")}

    crd = yaml.load(shared("crds/performanceprofiles.crd.yaml").read_text(), yaml.CSafeLoader)
    (version,) = [version for version in crd["spec"]["versions"] if version["name"] == "v2"]
    fields = of_crd(version["schema"]["openAPIV3Schema"]["properties"]["spec"], "spec")
    assert fields == ours(SCHEMA["spec"], "spec") == set(FIELD_OF.values()) - {"metadata.name"}


def exported():
    item = manifest()
    item["metadata"].update(uid="1", resourceVersion="7", creationTimestamp="2026-01-01T00:00:00Z", finalizers=["x"])
    item["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "{}"}
    return {"apiVersion": "v1", "kind": "List", "items": [{**item, "status": {"tuned": "x"}}]}


@pytest.mark.parametrize(
    "content",
    [
        PROFILE,
        json.dumps(manifest(), indent="\t"),
        "\ufeff" + PROFILE.replace("\n", "\r\n"),
        f"# a comment\n---\n---\n{PROFILE}\n---\n",
        wrapped(PROFILE),
        yaml.safe_dump(exported()),
    ],
)
def test_forms_that_need_no_mending(content, tmp_path):
    (tmp_path / "profile").write_bytes(content.encode())
    for built in (build(src=str(tmp_path / "profile")), build(definition=content)):
        assert (built.tuning.manifest, built.warnings) == (manifest(), "")


def test_other_documents_are_named():
    built = build(definition=f"kind: Tuned\n---\n{PROFILE}")
    assert built.tuning.manifest == manifest()
    assert "and not: Tuned" in built.warnings


def test_the_name_chooses_among_profiles():
    both = [manifest("a"), manifest("b", kernelPageSize="4k")]
    assert "holds 2 profiles: a, b" in build(definition=both).errors
    assert build(definition=both, name="b").tuning.manifest == both[1]


NESTED = wrapped(
    wrapped(
        """\
apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata: {name: cnf}
spec:
  cpu:
    isolated: "${CPU_ISOLATED}"
    reserved: "${CPU_RESERVED}"
  hugepages:
    defaultHugepagesSize: "1G"
    pages:
      - count: ${HUGEPAGES}
        size: 1G
  nodeSelector: {node-role.kubernetes.io/worker: ''}
""",
        "inner",
    )
)


def test_placeholders_are_named_unless_options_replace_them():
    errors = build(definition=NESTED).errors.splitlines()
    names = ["${CPU_ISOLATED}", "${CPU_RESERVED}", "${HUGEPAGES}"]
    assert [line.split("unexpanded placeholder ")[1].split(". ")[0] for line in errors] == names
    built = build(flavor(), definition=NESTED, reserved_count=2, hugepages=[{"size": "1G", "count": 4}])
    assert built.spec["cpu"] == {"reserved": "0-1", "isolated": "2-7"}
    assert "a ConfigMap inside a ConfigMap" in built.warnings
    assert built.tuning.imported.config_map("name") == "inner"


def test_tuneds_own_variables_are_no_placeholders():
    args = ["rcu_nocb_poll", "workqueue.x=${isolated_cores}", "irqaffinity=${not_isolated_cores}"]
    built = build(definition=manifest(additionalKernelArgs=args))
    assert built.spec["additionalKernelArgs"] == args
    assert {"rcu_nocb_poll", "workqueue.x=2-7"} <= set(built.tuning.kernel_args)
    assert "${ARGS}" in build(definition=manifest(additionalKernelArgs=["${ARGS}"])).errors


def test_an_old_version_keeps_its_default_for_interrupts():
    built = build(definition={**manifest(), "apiVersion": "performance.openshift.io/v1"})
    assert built.tuning.manifest == manifest(globallyDisableIrqLoadBalancing=True)


def test_bare_numbers_keep_their_spelling():
    text = PROFILE + "  net:\n    userLevelNetworking: true\n    devices: [{vendorID: 0x8086, deviceID: 0x0010}]\n"
    assert build(definition=text).spec["net"]["devices"] == [{"vendorID": "0x8086", "deviceID": "0x0010"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PROFILE + "  hugePage: {}\n", "spec.hugePage: is not a field of a PerformanceProfile. Write 'hugepages'"),
        (PROFILE + "  CPU: {}\n", "is given twice, in different letter case"),
        (PROFILE + "  cpu: {}\n", "at line 11: the key 'cpu' is given twice"),
        (PROFILE + "  kernelPageSize: {{ size }}\n", "a {{ template }} left unexpanded"),
        (PROFILE + "\tnuma: {}\n", "is not valid YAML at line 11"),
        (PROFILE.replace("kind: ", "kind:\xa0"), "YAML needs plain spaces"),
        (PROFILE.replace("/v2", "/v3"), "is not a version of PerformanceProfile"),
        (wrapped("kind: Tuned\n"), "holds no PerformanceProfile, only: Tuned"),
        ("", "holds no PerformanceProfile"),
        ("a: !!python/object:os.system x", "is not valid YAML"),
        ("a: !!bool maybe", "is not valid YAML"),
    ],
)
def test_what_is_ambiguous_is_refused(content, message):
    assert message in build(definition=content).errors


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "wide").write_text(PROFILE, encoding="utf-16")
    (tmp_path / "large").write_text(PROFILE + "#" * documents.MAX_BYTES)
    for name, message in (("wide", "Save it as UTF-8"), ("large", "limit of 1 MiB"), ("gone", "No such file")):
        assert message in build(src=str(tmp_path / name)).errors


def bomb(entry):
    return "a0: &a0 {x: y}\n" + "".join(f"a{n}: &a{n} {entry.replace('@', f'*a{n - 1}')}\n" for n in range(1, 80))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (bomb("[@, @, @, @]"), "once its aliases are written out"),
        (bomb("{<<: [@, @, @, @]}"), "once its aliases are written out"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 20}]", "once its aliases are written out"),
        (bomb("[@]"), "nested deeper"),
        ("[" * 100 + "]" * 100, "nested deeper"),
        ("a: &a [*a]", "before its anchor ends"),
        ("é" * 600_000, "limit of 1 MiB"),
    ],
    ids=["aliases", "merges", "long text", "deep aliases", "deep", "loop", "bytes"],
)
def test_limits(text, message):
    with pytest.raises(ValidationError, match=message):
        documents.load_documents(text, "src")


def test_a_cpu_list_past_the_limits():
    assert "past the highest supported number, 8191" in build(reserved="0-4000000000", isolated="1").errors
    assert "longer than the limit" in build(reserved="0-8191," * 9000, isolated="1").errors


def test_ordinary_aliases_and_octal_modes_are_read_as_go_reads_them():
    text = "a: &a {mode: 0644, at: 2026-01-01, port: 22:22}\nb: {<<: *a, mode: 1}"
    plain = {"mode": 0o644, "at": "2026-01-01", "port": "22:22"}
    assert documents.load_documents(text, "src") == [{"a": plain, "b": {**plain, "mode": 1}}]


@pytest.mark.parametrize("text", ["y", "N", "on", "null", "1e3", "0o7", "0x10", "0", "1_0", "~", ".inf", "<<", ""])
def test_text_that_go_would_take_for_another_type_is_quoted(text):
    assert documents.dump_document({text: text}).replace("? ", "").replace("\n:", ":") == f'"{text}": "{text}"\n'


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.sampled_from(["0-1", "1G", "true"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["size", "count", "node", "vendorID", "a/b"]), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(JSON)
def test_what_is_written_is_read_back(value):
    assert documents.load_documents(documents.dump_document({"a": value}), "text") == [{"a": value}]


@settings(max_examples=250)
@given(st.sampled_from([*FIELD_OF.values(), "spec", "spec.cpu", "metadata", "metadata.annotations"]), JSON)
def test_any_value_in_any_field_is_refused_or_normalized_for_good(path, value):
    holder = given = manifest()
    *parents, last = path.split(".")
    for key in parents:
        holder = holder.setdefault(key, {})
    holder[last] = value
    built = build(flavor(), definition=given)
    if not built.errors:
        again = build(flavor(), definition=documents.dump_document(built.tuning.manifest))
        assert again.tuning == built.tuning
        assert "normalized" not in again.warnings
