"""The real oslat, cyclictest and testpmd on exclusive CPUs. Those are emulated, so no figure is about hardware."""

from support.guest import site


def test_latency_and_forwarding_are_measured(guest, tmp_path):
    usual = {"seconds": 3, "image": guest.add_measuring_image(), "memory": "256Mi"}
    wire = {"vdev": "net_af_packet0,iface=eth0", "hugepages": "128Mi", "hugepage_size": "2M", "in_flight": 32}
    tests = {
        # On a busy host its threads start late, and the samples of a short run would cover too little of it.
        "oslat": {"latency": {**usual, "seconds": 30, "max_us": 10**9}},
        "cyclictest": {"latency": {**usual, "tool": "cyclictest", "max_us": 1}},
        "loop": {"forwarding": {**usual, **wire, "max_loss": 0}},
    }
    entries = [{"name": name, "pool": site.POOL, **test} for name, test in tests.items()]
    played, report = site.run("accept", tmp_path, cnf_acceptance=entries, cnf_timeout=900)
    results = {test["name"]: test["results"][0] for test in report["acceptance"]}
    statuses = {name: result["status"] for name, result in results.items()}
    assert played.code and statuses == {"oslat": "ok", "cyclictest": "failed", "loop": "ok"}, played.output
    assert results["loop"]["figures"]["lost"] == 0 < results["loop"]["figures"]["sent"]
    assert guest.api.get("Namespace", "cnf-acceptance") is None
