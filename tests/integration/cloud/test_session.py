"""Logging in, and what the cluster's project sees."""

import json
import os
from pathlib import Path

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._openstack.login import Login
from ansible_collections.cnf.tuning.plugins.module_utils._openstack.session import Cloud
from lab.processes import free_port
from support.clouds import FLAVOR, SPECS, flavors
from support.running import fail, run_playbook, succeed


def entry(name, **auth):
    found = json.loads(Path(os.environ["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"][name]
    return {**found, "auth": {**found["auth"], **auth}}


def test_reads_are_the_projects_own_and_are_remembered(lab, cloud):
    session = Cloud({"cloud": entry("tenant")})
    made = cloud.make_flavor({**SPECS, "cnf_tuning:user:x": "true"})
    cloud.admin.image.create_image("t-private", data=b"0", disk_format="raw", container_format="bare")
    assert (session.flavor("t.nfv"), session.network("t3"), session.has_image("t-private")) == (None, None, False)
    assert session.has_image("rhcos") and session.network("demo-machines")["name"] == "demo-machines"
    cloud.admin.compute.flavor_add_tenant_access(made, cloud.projects["tenant"])
    mark = lab.requests.mark()
    assert session.flavor("t.nfv") is None and lab.requests.since(mark) == []
    session.forget()
    sizes = {key: FLAVOR[key] for key in ("name", "vcpus", "ram", "disk")}
    assert session.flavor("t.nfv") == {"id": made.id, **sizes, "extra_specs": SPECS}
    paged = session.project.find("compute", "/flavors/detail", "flavors", {"limit": 1})
    assert {each["id"] for each in paged} == {each["id"] for each in session.flavors()} and len(paged) > 1


def test_headroom_is_the_quota_less_its_use(cloud):
    before = Cloud({"cloud": "tenant"}).headroom()
    cloud.make_flavor(SPECS, is_public=True)
    cloud.boot(cloud.make_port("demo-machines", "normal"))
    cloud.admin.compute.put(f"/os-quota-sets/{cloud.projects['tenant']}", json={"quota_set": {"instances": -1}})
    after = Cloud({"cloud": "tenant"}).headroom()
    assert after.pop("instances") is None and after.pop("server_group_members") == 10
    assert {unit: before[unit] - free for unit, free in after.items()} == {"cores": 8, "ram": 16384, "ports": 1}


def test_a_failed_login_names_its_cause_and_no_secret():
    def message(**settings):
        with pytest.raises(Failure) as failure:
            Cloud({"cloud": "tenant", **settings}, retry_timeout=0).log_in()[0].get("compute", "/limits")
        assert "hunter2" not in str(failure.value)
        return str(failure.value)

    closed = f"http://127.0.0.1:{free_port()}/v3"
    assert "cnf_openstack.admin_cloud: logging in" in message(admin_cloud=entry("admin", password="hunter2"))
    assert "Check the credentials" in message(cloud=entry("tenant", password="hunter2"))
    assert "their domains" in message(cloud=entry("tenant", project_domain_id="Default"))
    assert "Write 'tenant'" in message(cloud="tennant")
    assert f"{closed} failed: the service cannot be reached" in message(cloud=entry("tenant", auth_url=closed))
    assert "region_name" in message(cloud={**entry("tenant"), "region_name": "RegionTwo"})
    assert "auth_url" in message(cloud={"auth": {"username": "u", "password": "hunter2"}})
    assert "must be the name" in message(cloud=["tenant"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_clouds_yaml_as_windows_saves_it_works_or_says_why_not(encoding, tmp_path, monkeypatch):
    (tmp_path / "clouds.yaml").write_text(f"clouds:\r\n\r\n  saved: {json.dumps(entry('tenant'))}\r\n", encoding)
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    if encoding == "utf-16":
        assert "Save it as UTF-8" in fail("nfv_flavor", flavors(cloud="saved"))["msg"]
    else:
        assert Cloud({"cloud": "saved"}).has_image("rhcos")


def test_an_application_credential_logs_in(cloud):
    keystone, user = cloud.tenant.identity, cloud.tenant.current_user_id
    made = keystone.create_application_credential(user, "t-credential")
    auth = {"application_credential_id": made.id, "application_credential_secret": made.secret}
    auth["auth_url"] = entry("tenant")["auth"]["auth_url"]
    try:
        session = Cloud({"cloud": {"auth_type": "v3applicationcredential", "auth": auth}})
        assert session.project.project_id == cloud.projects["tenant"] and session.has_image("rhcos")
    finally:
        keystone.delete_application_credential(user, made)


@pytest.mark.parametrize("cloud_option", [None, "other", "mapping"])
def test_auth_wins_over_the_cloud_and_only_its_secret_is_masked(cloud, cloud_option):
    auth = entry("tenant")["auth"]
    login = {"cloud": entry("other") if cloud_option == "mapping" else cloud_option, "auth": auth}
    assert Cloud(login).project.project_id == cloud.projects["tenant"]
    assert succeed("nfv_flavor", flavors(**login))["changed"]
    message = fail("nfv_flavor", {**flavors(**login), "flavors": [f"tenant-{auth['password']}"]})["msg"]
    assert "'tenant-********'" in message


def test_the_login_options_reach_the_sdk(tmp_path, monkeypatch):
    clouds = {name: {**entry(name), "interface": "internal"} for name in ("tenant", "admin")}
    (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": clouds}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    (tmp_path / "pem").touch()
    pem, made, log_in = str(tmp_path / "pem"), [], Login.__init__
    monkeypatch.setattr(Login, "__init__", lambda login, *given: made.append(login) or log_in(login, *given))

    def seen(**options):
        """Of the project's login and of the administrator's. The lab speaks no TLS, so the sessions are asked."""
        made.clear()
        succeed("nfv_flavor", flavors(**options), check=True)
        return [
            (one._region.get_interface(), one._session.timeout, one._session.verify, one._session.cert) for one in made
        ]

    assert seen() == [("internal", 60, True, None)] * 2
    assert seen(interface="public", api_timeout=7, validate_certs=False) == [("public", 7, False, None)] * 2
    assert [one[2:] for one in seen(cacert=pem, client_cert=pem, client_key=pem)] == [(pem, (pem, pem)), (pem, None)]
    assert "RegionTwo" in fail("nfv_flavor", flavors(region_name="RegionTwo"))["msg"]
    assert "nonsense" in fail("nfv_flavor", flavors(auth_type="nonsense"))["msg"]
    assert "cloud, auth" in fail("nfv_flavor", {"cluster": {"name": "demo"}, "flavors": []})["msg"]


def test_a_verbose_run_with_logins_in_place_shows_no_password(tmp_path):
    logins = {"cloud": entry("tenant"), "admin_cloud": entry("admin")}
    site = {"cnf_cluster": {"name": "demo"}, "cnf_openstack": logins, "cnf_pools": [{"flavor": FLAVOR}]}
    site["cnf_networks"] = [{"name": "missing"}]
    play = {"hosts": "localhost", "gather_facts": False, "vars": site}
    play["roles"] = ["cnf.tuning.openstack_flavor", "cnf.tuning.openstack_network"]
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    played = run_playbook(tmp_path / "play.yml", "-vvv", "--diff")
    assert played.changed == 1 and "is not a network that" in played.output
    assert not [login for login in logins.values() if login["auth"]["password"] in played.output]


@pytest.mark.parametrize("answer", [{}, [], {"flavors": None}, {"flavors": {}}, {"flavors": ["m1"]}])
def test_a_200_without_the_list_is_not_an_empty_list(answer, monkeypatch):
    session = Cloud({"cloud": "tenant"})
    monkeypatch.setattr(session.project, "send", lambda *_request, **_query: answer)
    with pytest.raises(Failure, match="did not answer with a list of flavors"):
        session.flavors()
