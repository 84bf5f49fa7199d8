from support.guest import site


def test_verification_finds_just_what_a_boot_lacks(deployed, node_files, tmp_path):
    """The kernel lacks one argument. Later the node also has a sysctl changed by hand."""
    rendered = site.rendered()
    rendered["kernel_args"].remove("nohz_full=2-11")
    deployed.boot(rendered, node_files)
    played, report = site.run("verify", tmp_path)
    assert played.code and site.not_ok(report) == {"kernel_args": "failed"}, played.output
    assert "nohz_full=2-11" in site.checks_of(report)["kernel_args"]["found"]

    deployed.run("echo 4096 131072 6291456 >/proc/sys/net/ipv4/tcp_rmem")
    played, report = site.run("verify", tmp_path)
    lost = ("kernel_args", "sysctl.net.ipv4.tcp_rmem")
    assert site.not_ok(report) == dict.fromkeys(lost, "failed"), played.output
