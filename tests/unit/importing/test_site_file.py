"""The file that an import writes."""

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.site_file import site_text
from support.importing import SECRET, import_from, load
from support.pools import deployed, pool

TEXTS = [
    *("{{ 6 * 7 }}", "{% if x %}", "{# a #}", "a\n{{ b }}\n", "no", "null", "0", "010", "1e3", "0x10", "1:30", "4.20"),
    *("", " a", "a: b", "# a", "*a", "- a", "é\u2028\x85\x07", '"', "2026-01-01", "1Gi", "10.0.0.0/8", "y"),
]


@pytest.fixture(scope="module")
def site():
    return deployed(pool(profile=None, replicas=1))


def test_text_stays_text(tmp_path):
    variables = {"cnf_pools": [{"name": "a", "values": TEXTS, "keys": dict(zip(TEXTS, TEXTS, strict=True))}]}
    (tmp_path / "site.yml").write_text(
        site_text(variables, {"Left out:": [f"{text}\ncnf_prune: true" for text in TEXTS]})
    )
    loader = DataLoader()
    loaded = loader.load_from_file(str(tmp_path / "site.yml"), trusted_as_template=True)
    assert Templar(loader, {}).template(loaded) == variables


def test_check_mode_shows_the_site_and_writes_no_file(site, tmp_path):
    result = import_from(site, tmp_path / "site.yml", check=True)
    assert (result["diff"][0]["after"], list(tmp_path.iterdir())) == (result["site"], [])


def test_the_same_file_as_an_editor_saves_it_is_left_alone(site, tmp_path):
    path = tmp_path / "new" / "site.yml"
    assert import_from(site, path)["changes"] == [f"create {path}"]
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert import_from(site, path)["changes"] == []


@pytest.mark.parametrize(
    "theirs",
    [
        f"cnf_pools: [{{name: a, replicas: 7, node_config: {{manifests: [{SECRET}]}}}}]\nown: {SECRET}\n"
        f"cnf_cluster: {{name: demo, kubeconfig: {{users: [{SECRET}]}}}}\n",
        f"[{SECRET}",
        "",
    ],
)
def test_another_file_is_replaced_only_if_asked_and_its_secrets_are_not_shown(site, tmp_path, theirs):
    (path := tmp_path / "site.yml").write_text(theirs)
    with pytest.raises(Failure, match=r"exists, and differs.*site_import_overwrite"):
        import_from(site, path)
    (diff,) = import_from(site, path, check=True)["diff"]
    assert SECRET not in str(diff) and ("'replicas': 7" in str(diff)) == ("replicas" in theirs)
    assert path.read_text() == theirs
    assert import_from(site, path, overwrite=True)["site"] == load(path)


def test_a_folder_is_refused(site, tmp_path):
    with pytest.raises(Failure, match="Is a directory"):
        import_from(site, tmp_path, overwrite=True)


@pytest.mark.parametrize("inline", [{"users": [{"user": {"token": SECRET}}]}, f"users:\n- user: {{token: {SECRET}}}"])
def test_an_inline_kubeconfig_becomes_a_variable(site, tmp_path, inline):
    result = import_from(site, tmp_path / "site.yml", cluster={"kubeconfig": inline})
    text = (tmp_path / "site.yml").read_text()
    assert 'kubeconfig: "{{ vault_kubeconfig }}"' in text and SECRET not in text + str(result)
