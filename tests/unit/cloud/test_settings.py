"""Files of logins that cannot be used. No cloud is contacted."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._openstack.session import Cloud
from openstack.config import loader

each_file = pytest.mark.parametrize("variable", ["OS_CLIENT_CONFIG_FILE", "OS_CLIENT_SECURE_FILE"])


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Files without a cloud, in place of the user's own."""
    for searched in ("CONFIG_FILES", "SECURE_FILES", "VENDOR_FILES"):
        monkeypatch.setattr(loader, searched, [])
    paths = {"OS_CLIENT_CONFIG_FILE": tmp_path / "clouds.yaml", "OS_CLIENT_SECURE_FILE": tmp_path / "secure.yaml"}
    for variable, path in paths.items():
        path.write_text("clouds: {}\n")
        monkeypatch.setenv(variable, str(path))
    return paths


def refusal():
    with pytest.raises(Failure) as failure:
        Cloud({"cloud": "tenant"}).log_in()
    return str(failure.value)


@each_file
@pytest.mark.parametrize("password", ["*hunter2", "!hunter2"])
def test_a_password_that_breaks_the_syntax_is_not_quoted(files, variable, password):
    files[variable].write_text(f"clouds:\n  tenant:\n    auth:\n      password: {password}\n")
    assert refusal() == f"cnf_openstack.cloud: {files[variable]} has a syntax error at line 4."


@each_file
def test_a_file_in_utf_16_is_named(files, variable):
    files[variable].write_text("clouds: {}\n", "utf-16")
    assert f"{files[variable]} cannot be read as text. Save it as UTF-8" in refusal()


def test_no_other_file_stands_in_for_a_missing_clouds_yaml(files):
    files["OS_CLIENT_CONFIG_FILE"].unlink()
    assert f"cannot read {files['OS_CLIENT_CONFIG_FILE']}" in refusal()


def test_secure_yaml_is_optional(files):
    files["OS_CLIENT_SECURE_FILE"].unlink()
    assert "is not a cloud in" in refusal()


@pytest.mark.parametrize("line", ["\tauth: {}", "    auth:\xa0{}"])
def test_a_space_that_looks_plain_is_named(files, line):
    files["OS_CLIENT_CONFIG_FILE"].write_text(
        f"clouds:\n  tenant:\n    verify: true\n{line}\n    region_name: a\n", "utf-8"
    )
    assert "It has tabs or no-break spaces" in refusal()
