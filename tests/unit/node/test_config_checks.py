"""A pool's node_config is read back from a node, from its files and through the API alike."""

import base64
import gzip

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import Hosted
from support.running import run_module
from support.stub_nodes import StubNode, StubTransport, stub_client

CRIO, SECRET = "/etc/crio/crio.conf.d", "1 MD5 hunter2\n"
RECOMMENDED = "/var/lib/ocp-tuned/recommend.d/50-openshift.conf"
FILES = {
    "/proc/cmdline": "ro crashkernel=512M hugepages=16\n",
    "/proc/sys/kernel/osrelease": "5.14.0\n",
    "/proc/sys/net/core/somaxconn": "8192\n",
    "/proc/sys/net/ipv4/tcp_rmem": "4096\t131072\t6291456\n",
    "/proc/sys/net/ipv4/ip_local_reserved_ports": "1-3,9\n",
    "/proc/sys/net/ipv4/conf/eth0.100/rp_filter": "2\n",
    "/proc/sys/net/core/default_qdisc": "fq\n",
    "/proc/modules": "sctp_diag 1 0 - Live 0x0\nip_gre 1 0 - Live 0x0\nsctp 1 1 sctp_diag, Live 0x0\n",
    "/usr/lib/modules/5.14.0/modules.builtin": "kernel/drivers/md/dm-mod.ko\n",
    "/usr/lib/modules/5.13.0/modules.builtin": "kernel/net/tipc.ko\n",
    "/sys/kernel/kexec_crash_loaded": "1\n",
    "/var/lib/kubelet/cpu_manager_state": '{"policyName":"none"}',
    RECOMMENDED: "[patch]\n",
    f"{CRIO}/00-default": '[crio.runtime]\nlog_level = "info"\ndefault_runtime = "crun"\n# pids_limit = 1\n',
    f"{CRIO}/01-ctrcfg-defaultRuntime": '[crio]\n  [crio.runtime]\n    default_runtime = "runc"\n',
    f"{CRIO}/01-ctrcfg-pidsLimit": "[crio]\n  [crio.runtime]\n    pids_limit = 4096\n",
    f"{CRIO}/01-ctrcfg-logSizeMax": "[crio]\n  [crio.runtime]\n    log_size_max = 1048576\n",
    "/etc/containers/storage.conf": '[storage.options]\n  size = "8G"\n[storage.options.overlay]\n  size = ""\n',
    "/etc/chrony.keys": SECRET,
    "/etc/packed": "a: b\n\nc",
    "/etc/empty": "",
    "/etc/systemd/system/a@.service": "[Unit]\n",
    "/etc/systemd/system/a@.service.d/10.conf": "[Service]\n",
}


def machine_config(name, files, units=()):
    entries = [{"path": path, "contents": contents} for path, contents in files.items()]
    ignition = {"storage": {"files": entries}, "systemd": {"units": list(units)}}
    return {"kind": "MachineConfig", "metadata": {"name": name}, "spec": {"config": ignition}}


def encoded(data, **more):
    return {"source": f"data:;base64,{base64.b64encode(data).decode()}", **more}


CONFIG = {
    "sysctls": {"net.core.somaxconn": "8192", "net.ipv4.conf.eth0/100.rp_filter": "2", "vm.drop_caches": "3"},
    "kernel_modules": ["sctp", "ip-gre", "dm_mod"],
    "allowed_unsafe_sysctls": ["net.core.*"],
    "kdump": True,
    "container_runtime": {"pidsLimit": 4096, "logSizeMax": "1Mi", "defaultRuntime": "runc", "overlaySize": "8000M"},
    "manifests": [
        machine_config(
            "90-late",
            {
                "/etc/chrony.keys": encoded(SECRET.encode()),
                "/etc/packed": encoded(gzip.compress(b"a: b\n\nc"), compression="gzip"),
                "/etc/empty": {"source": "data:,"},
                "/etc/binary": encoded(b"\0\1"),
                "/etc/a b; c": {"source": "data:,a"},
            },
            [{"name": "a@.service", "contents": "[Unit]\n", "dropins": [{"name": "10.conf", "contents": "[Service]"}]}],
        ),
        machine_config("10-early", {"/etc/chrony.keys": {"source": "data:,early"}}),
    ],
    "tuned_profile": "patch",
}


@pytest.fixture(params=["files", "api"])
def verify(request, tmp_path, monkeypatch):
    """Gives the status and the found value of each check. A file that is changed to None is not there."""

    def run(changes=(), config=CONFIG):
        for path, text in {**FILES, **dict(changes)}.items():
            if text is not None:
                (tmp_path / path[1:]).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / path[1:]).write_bytes(text.encode())
        kubelet = {"allowedUnsafeSysctls": ["net.core.*"]}
        plan = {"name": "cnf", "kernel_args": ["crashkernel=512M"], "kubelet": kubelet, "node_config": config}
        monkeypatch.setattr(Hosted, "client", stub_client({"worker-0": StubNode(kubelet, tree=tmp_path)}))
        source = {} if request.param == "api" else {"root": str(tmp_path), "kubelet_config": kubelet}
        result = run_module("node_verify", {"pools": [plan], **source})
        assert "hunter" not in str(result["nodes"]) + str(result["table"])
        return {one["check"]: (one["status"], one["found"]) for one in result["nodes"][0]["checks"]}

    run.source = request.param
    return run


def faults(checks):
    return {name: outcome for name, outcome in checks.items() if outcome[0] != "ok"}


def test_each_setting_is_checked_with_one_exec(verify, monkeypatch):
    execs, real = [], StubTransport.websocket
    monkeypatch.setattr(StubTransport, "websocket", lambda *given: execs.append(given) or real(*given))
    checks = verify()
    assert faults(checks) == {}
    assert checks.keys() - {"ready"} == {
        *("kernel_args", "kubelet.allowedUnsafeSysctls", "tuned_profile", "kdump"),
        *("sysctl.net.core.somaxconn", "sysctl.net.ipv4.conf.eth0/100.rp_filter"),
        *(f"kernel_module.{name}" for name in CONFIG["kernel_modules"]),
        *(f"container_runtime.{name}" for name in CONFIG["container_runtime"]),
        *(f"file./etc/{name}" for name in ("chrony.keys", "packed", "empty")),
        *(f"file./etc/systemd/system/a@.service{rest}" for rest in ("", ".d/10.conf")),
    }
    assert len(execs) == (verify.source == "api")


@pytest.mark.parametrize(
    ("path", "text", "check", "found"),
    [
        ("/proc/sys/net/core/somaxconn", "128\n", "sysctl.net.core.somaxconn", "128"),
        ("/proc/modules", "sctp_diag 1 0 - Live\nip_gre 1 1 sctp, Live\n", "kernel_module.sctp", "not loaded"),
        ("/sys/kernel/kexec_crash_loaded", "0\n", "kdump", "none"),
        ("/proc/cmdline", "ro\n", "kernel_args", "lacks crashkernel=512M"),
        (RECOMMENDED, "[rival]\n", "tuned_profile", "rival"),
        (f"{CRIO}/01-ctrcfg-pidsLimit", None, "container_runtime.pidsLimit", "not set"),
        (f"{CRIO}/99-later", "[crio.runtime]\ndefault_runtime='crun'\n", "container_runtime.defaultRuntime", "crun"),
        ("/etc/chrony.keys", "1 MD5 hunter3\n", "file./etc/chrony.keys", "another text"),
        ("/etc/chrony.keys", "", "file./etc/chrony.keys", "no text"),
        ("/etc/empty", "blacklist sctp\n", "file./etc/empty", "another text"),
    ],
)
def test_a_changed_value_fails_its_check_alone(verify, path, text, check, found):
    assert faults(verify({path: text})) == {check: ("failed", found)}


@pytest.mark.parametrize(
    ("name", "value", "status"),
    [
        ("net.ipv4.tcp_rmem", "4096  131072 6291456", "ok"),
        ("net.ipv4.tcp_rmem", '"4096 131072"', "ok"),
        ("net.ipv4.tcp_rmem", "4096 131072 1", "failed"),
        ("net.core.somaxconn", "0x2000", "ok"),
        ("net.core.somaxconn", "020000", "ok"),
        ("net.core.somaxconn", ">4096", "ok"),
        ("net.core.somaxconn", "<4096", "failed"),
        ("net.core.somaxconn", "", "failed"),
        ("net.ipv4.ip_local_reserved_ports", "9,1,2,3", "ok"),
        ("net.ipv4.ip_local_reserved_ports", "1-3", "failed"),
        ("net.core.default_qdisc", "fq", "ok"),
        ("net.core.default_qdisc", "fq_codel", "failed"),
        ("net.core.$(reboot)", "1", "unknown"),
    ],
)
def test_sysctls_are_compared_by_meaning(verify, name, value, status):
    assert verify(config={"sysctls": {name: value}})[f"sysctl.{name}"][0] == status


def test_a_module_that_only_another_kernel_has_built_in_is_not_loaded(verify):
    assert verify(config={"kernel_modules": ["tipc"]})["kernel_module.tipc"] == ("failed", "not loaded")


def test_a_missing_file_fails_on_a_node_and_is_unknown_in_a_saved_tree(verify):
    checks = faults(verify({"/proc/sys/net/core/somaxconn": None, "/etc/packed": None}))
    status = "failed" if verify.source == "api" else "unknown"
    assert {name: one[0] for name, one in checks.items()} == dict.fromkeys(
        ("sysctl.net.core.somaxconn", "file./etc/packed"), status
    )


def test_nothing_passes_on_a_node_whose_files_cannot_be_seen(verify):
    checks = verify(dict.fromkeys(FILES))
    assert {name for name, one in checks.items() if one[0] != "unknown"} <= {"ready", "kubelet.allowedUnsafeSysctls"}
    assert len(checks) >= 18


def test_a_plan_without_node_config_has_none_of_these_checks(verify):
    assert verify(config=None).keys() - {"ready"} == {"kernel_args", "kubelet.allowedUnsafeSysctls"}
