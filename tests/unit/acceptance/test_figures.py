"""The parsers, on what the real programs printed."""

import json

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.figures import (
    FIELDS,
    NothingMeasured,
    forwarding_figures,
    latency_figures,
    port_address,
)


def log_of(text, cpus):
    return f"cnf.tuning: CPUs 0-3 of 0-7\ncnf.tuning: result for CPUs {cpus}\n{text}"


def test_oslat(recorded):
    figures = latency_figures(recorded("oslat.log"))
    wanted = {"max_us": 32368, "worst_cpu": 1, "avg_us": 1.234, "samples": 7646900, "seconds": 2.023, "cpus": "1"}
    assert {key: figures[key] for key in wanted} == wanted
    assert figures["histogram"][0] == {"us": 1, "count": 7645675}


def test_cyclictest_gets_its_overflows_back(recorded):
    figures = latency_figures(log_of(recorded("cyclictest.json"), "0,1"))
    assert (figures["max_us"], figures["worst_cpu"], figures["min_us"], figures["seconds"]) == (24234, 1, 11, 0.494)
    assert figures["histogram"][-1] == {"us": 1024, "count": 234 + 292}
    assert sum(bucket["count"] for bucket in figures["histogram"]) == figures["samples"] == 1574 + 494


def test_a_skipped_or_idle_cpu_is_no_result(recorded):
    with pytest.raises(NothingMeasured, match="no sample from CPU 2-3"):
        latency_figures(log_of(recorded("cyclictest.json"), "0,1,2,3"))
    idle = json.loads(recorded("cyclictest.json"))
    idle["thread"]["1"].update(cycles=0, histogram={}, max=0, avg="NAN")
    with pytest.raises(NothingMeasured, match="no sample from CPU 1"):
        latency_figures(log_of(json.dumps(idle).replace('"NAN"', "-nan"), "0,1"))


@pytest.mark.parametrize(
    ("run", "counts"),
    [("clean", (15072, 15072, 15072, 0)), ("lossy", (12074, 11960, 11960, 114)), ("flood", (17952, 17344, 17344, 608))],
)
def test_testpmd(recorded, run, counts):
    figures = forwarding_figures(recorded(f"{run}-generator.log"), recorded(f"{run}-forwarder.log"), run != "flood")
    assert (figures["sent"], figures["forwarder"]["received"], figures["received"], figures["lost"]) == counts
    assert figures["mpps"] == {"clean": 0.007113, "lossy": 0.005268, "flood": 0.007971}[run]


def test_an_echo_inside_a_number_does_not_change_it(recorded):
    log = recorded("clean-generator.log").replace("15072", "150testpmd> quit\r\n72")
    assert forwarding_figures(log, recorded("clean-forwarder.log"), True)["sent"] == 15072


def test_a_packet_that_the_generator_could_not_queue_is_lost(recorded):
    before, _, after = recorded("clean-generator.log").partition("TX-dropped: 0")
    assert forwarding_figures(f"{before}TX-dropped: 9{after}", recorded("clean-forwarder.log"), True)["lost"] == 9


def test_a_log_that_is_cut_anywhere_gives_no_figures(recorded):
    oslat, generator = recorded("oslat.log").rstrip(), recorded("clean-generator.log").rstrip()
    for end in [*range(0, len(oslat), 37), len(oslat) - 1]:
        with pytest.raises(NothingMeasured):
            latency_figures(oslat[:end])
    for end in [*range(0, len(generator), 37), len(generator) - 1]:
        with pytest.raises(NothingMeasured):
            forwarding_figures(generator[:end], recorded("clean-forwarder.log"), True)


def test_a_forwarder_is_ready_once_it_forwards(recorded):
    log = recorded("forwarder-start.log")
    assert f"Port 0: {port_address(log)}\n" in log
    assert port_address(log.partition("NIC statistics")[0]) is None
    assert port_address(recorded("portless-forwarder.log")) is None


def test_pass_when_may_name_just_the_fields_that_there_are(recorded):
    def names(value):
        if isinstance(value, dict):
            return set(value).union(*map(names, value.values()))
        return names(value[0]) if isinstance(value, list) else set()

    forwarded = forwarding_figures(recorded("clean-generator.log"), recorded("clean-forwarder.log"), True)
    assert {"latency": names(latency_figures(recorded("oslat.log"))), "forwarding": names(forwarded)} == FIELDS
