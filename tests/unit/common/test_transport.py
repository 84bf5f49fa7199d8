"""Real connections on loopback. tests/package runs this file again on the least versions of the libraries."""

import base64
import json
import os
import sys
from contextlib import ExitStack

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from ansible_collections.cnf.tuning.plugins.module_utils._kube.dry_run import dry_run
from ansible_collections.cnf.tuning.plugins.module_utils._model.resources import NODE, POD
from ansible_collections.cnf.tuning.plugins.module_utils._node.remote import read_files
from lab import pki
from support.loopback import ApiHandler, ProxyHandler, serving

TUNED = {"metadata": {"name": "tuned", "namespace": "nto"}, "spec": {"containers": [{"name": "tuned"}]}}
AS_VIEWER = {"as": "viewer", "as-uid": "7", "as-groups": ["g", "h"], "as-user-extra": {"example.com/team": ["core"]}}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transport") / "pki"
    pki.create(folder)
    return folder


@pytest.fixture
def serve(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("K8S_AUTH", "KUBE")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(serving(*arguments))


@pytest.fixture
def api(serve, keys):
    return serve(ApiHandler, keys)


@pytest.fixture
def proxy(serve):
    return serve(ProxyHandler)


@pytest.fixture
def kubeconfig(api, keys, tmp_path):
    def write(cluster=(), user=None):
        authority = base64.b64encode((keys / "ca.crt").read_bytes()).decode()
        cluster = {"server": api.url, "certificate-authority-data": authority, **dict(cluster)}
        content = {
            "current-context": "a",
            "clusters": [{"name": "a", "cluster": cluster}],
            "users": [{"name": "a", "user": user or {"token": "t0ken"}}],
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        }
        (tmp_path / "config").write_text(json.dumps(content))
        return str(tmp_path / "config")

    return write


def use(**options):
    """One request and one exec, each on a connection of its own."""
    client = connect({"retry_timeout": 0, **options})
    assert client.get(NODE, "a")["metadata"]["name"] == "a"
    assert read_files(client, TUNED, ["/a"]) == {"/a": "text\n"}


def impersonation(headers):
    return sorted((name.lower(), value) for name, value in headers.items() if name.startswith("Impersonate-"))


@pytest.mark.parametrize("cluster", [{}, {"extensions": []}])
def test_a_server_is_reached_by_its_address_with_a_private_authority(api, kubeconfig, cluster):
    use(kubeconfig=kubeconfig(cluster))
    assert [headers["Authorization"] for headers in api.seen] == ["Bearer t0ken"] * 2


def test_a_certificate_for_another_name_is_refused_for_requests_and_exec_alike(api, kubeconfig):
    client = connect({"kubeconfig": kubeconfig({"tls-server-name": "other.invalid"}), "retry_timeout": 0})
    for call in (lambda: client.get(NODE, "a"), lambda: read_files(client, TUNED, ["/a"])):
        with pytest.raises(Failure, match=r"not valid for 'other\.invalid'"):
            call()
    assert api.seen == []


def test_verification_can_be_turned_off(api):
    use(host=api.url, api_key="t0ken", validate_certs=False)
    assert len(api.seen) == 2


def test_an_exec_plugin_is_asked_again_after_a_401(api, kubeconfig):
    version = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "%d"}})
    program = f"import os; print({credential!r} % os.getpid())"
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-Sc", program]}
    api.refusals = [401]
    use(kubeconfig=kubeconfig(user={"exec": plugin}))
    expired, renewed, for_exec = (headers["Authorization"] for headers in api.seen)
    assert expired != renewed == for_exec


def test_a_refused_exec_gives_the_servers_words(api, kubeconfig):
    api.refusals = [403]
    with pytest.raises(Failure, match="403: not you"):
        read_files(connect({"kubeconfig": kubeconfig()}), TUNED, ["/a"])


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "K8S_AUTH_PROXY"])
@pytest.mark.parametrize("login", ["plain kubeconfig", "other kubeconfig", "options"])
def test_the_environments_proxy_carries_requests_and_exec(api, proxy, kubeconfig, keys, monkeypatch, variable, login):
    monkeypatch.setenv(variable, proxy.url)
    if login == "options":
        use(host=api.url, api_key="t0ken", ca_cert=str(keys / "ca.crt"))
    else:
        use(kubeconfig=kubeconfig({} if login == "plain kubeconfig" else {"extensions": []}))
    assert len(proxy.seen) == 2


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_proxy_for_other_protocols_is_not_used(proxy, kubeconfig, monkeypatch, variable):
    monkeypatch.setenv(variable, proxy.url)
    use(kubeconfig=kubeconfig({"extensions": []}))
    assert proxy.seen == []


def test_the_option_wins_over_proxy_url_which_wins_over_the_environment(serve, kubeconfig, monkeypatch):
    option, in_file, in_environment = proxies = [serve(ProxyHandler) for _ in range(3)]
    monkeypatch.setenv("HTTPS_PROXY", in_environment.url)
    path = kubeconfig({"proxy-url": in_file.url})
    use(kubeconfig=path, proxy=option.url)
    assert [len(proxy.seen) for proxy in proxies] == [2, 0, 0]
    use(kubeconfig=path)
    assert [len(proxy.seen) for proxy in proxies] == [2, 2, 0]


@pytest.mark.parametrize(
    ("entry", "tunnels"),
    [("127.0.0.0/8", 0), ("a.invalid, 127.0.0.1", 0), ("*", 0), ("198.51.100.0/24,2001:db8::/32,127.0.0.1:1", 2)],
)
def test_no_proxy_matches_addresses_and_networks(proxy, kubeconfig, monkeypatch, entry, tunnels):
    monkeypatch.setenv("NO_PROXY", entry)
    use(kubeconfig=kubeconfig(), proxy=proxy.url)
    assert len(proxy.seen) == tunnels


def test_the_no_proxy_option_replaces_the_environments(proxy, kubeconfig, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("https_proxy", proxy.url)
    use(kubeconfig=kubeconfig(), no_proxy="a.invalid")
    assert len(proxy.seen) == 2
    monkeypatch.delenv("no_proxy")
    use(kubeconfig=kubeconfig(), no_proxy="127.0.0.1")
    assert len(proxy.seen) == 2


@pytest.mark.parametrize("in_url", [True, False])
def test_the_proxys_login_goes_to_the_proxy_alone(api, proxy, kubeconfig, in_url):
    url = proxy.url.replace("http://", "me:p%40ss@" if in_url else "")
    use(kubeconfig=kubeconfig(), proxy=url, proxy_headers={"proxy_basic_auth": None if in_url else "me:p@ss"})
    login = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert [headers["Proxy-Authorization"] for headers in proxy.seen + api.seen] == [login, login, None, None]


def test_a_proxy_may_speak_tls(serve, keys, kubeconfig, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(keys / "ca.crt"))
    proxy = serve(ProxyHandler, keys)
    use(kubeconfig=kubeconfig(), proxy=proxy.url)
    assert len(proxy.seen) == 2


@pytest.mark.parametrize("url", ["socks5://me:hunter2@127.0.0.1:1", "http://me:hunter2@127.0.0.1:port", "http://"])
def test_a_proxy_that_cannot_be_used_is_refused_without_its_password(kubeconfig, url):
    for cluster, options in (({"proxy-url": url}, {}), ({}, {"proxy": url})):
        with pytest.raises(Failure, match="is not an http:// or https:// URL") as caught:
            connect({"kubeconfig": kubeconfig(cluster), **options})
        assert "hunter2" not in str(caught.value)
    use(kubeconfig=kubeconfig(), proxy=url, no_proxy="127.0.0.1")


@pytest.mark.parametrize(("direct", "tunnels"), [(None, 3), ("guest", 1), ("management", 2)])
def test_the_guest_is_reached_by_the_management_kubeconfigs_proxy(api, serve, keys, proxy, kubeconfig, direct, tunnels):
    guest = serve(ApiHandler, keys)
    with open(kubeconfig({"server": guest.url}), "rb") as file:
        api.objects["admin"] = {"data": {"kubeconfig": base64.b64encode(file.read()).decode()}}
    api.objects["demo"] = {"status": {"kubeconfig": {"name": "admin"}}}
    use(
        kubeconfig=kubeconfig({"proxy-url": proxy.url}, {"token": "t0ken", **AS_VIEWER}),
        hosted_cluster={"name": "demo", "namespace": "clusters"},
        no_proxy=direct and {"guest": guest, "management": api}[direct].url.removeprefix("https://"),
    )
    assert len(proxy.seen) == tunnels
    assert [impersonation(headers) for headers in guest.seen] == [[], []]


def test_a_kubeconfigs_impersonation_is_sent(api, kubeconfig):
    use(kubeconfig=kubeconfig(user={"token": "t0ken", **AS_VIEWER}))
    wanted = [
        ("impersonate-extra-example.com%2fteam", "core"),
        ("impersonate-group", "g"),
        ("impersonate-group", "h"),
        ("impersonate-uid", "7"),
        ("impersonate-user", "viewer"),
    ]
    assert [impersonation(headers) for headers in api.seen] == [wanted] * 2


def test_a_user_named_by_the_option_gets_nothing_of_the_kubeconfigs_identity(api, kubeconfig):
    use(kubeconfig=kubeconfig(user={"token": "t0ken", **AS_VIEWER}), impersonate_user="Łucja")
    as_read = "Łucja".encode().decode("latin-1")
    assert [impersonation(headers) for headers in api.seen] == [[("impersonate-user", as_read)]] * 2


def test_groups_that_are_no_list_are_not_sent_letter_by_letter(kubeconfig):
    with pytest.raises(Failure, match="as-groups must be a list"):
        connect({"kubeconfig": kubeconfig(user={"token": "t0ken", "as": "viewer", "as-groups": "admins"})})


@pytest.mark.parametrize(
    ("user", "options"), [(AS_VIEWER, {}), ({}, {"impersonate_user": "ops", "impersonate_groups": ["admins"]})]
)
def test_a_dry_run_as_an_account_carries_nothing_of_the_connections_identity(api, kubeconfig, user, options):
    client = connect({"kubeconfig": kubeconfig(user={"token": "t0ken", **user}), **options})
    dry_run(client, POD, TUNED, user="system:serviceaccount:nto:tuned")
    assert impersonation(api.seen[0]) == [("impersonate-user", "system:serviceaccount:nto:tuned")]


def test_urllib3_1_is_refused_in_words(kubeconfig, monkeypatch):
    monkeypatch.setattr("urllib3.__version__", "1.26.20")
    with pytest.raises(Failure, match=r"urllib3 1\.26\.20 is too old"):
        connect({"kubeconfig": kubeconfig()})
