"""The example chart from its install to its removal, through the playbooks."""

import base64
import json

from lab.sim.knobs import Knobs
from support.charts import ending_pods, with_renderers
from support.running import run_playbook
from support.sites import EXAMPLES, example_site, playbook, site_arguments

CRD = ("CustomResourceDefinition", "amfs.core.example.com")


def test_the_life_cycle_of_a_chart(scratch_lab, tmp_path):
    lab, output = scratch_lab, []
    site = {**example_site(replicas=1, networks=[]), "cnf_networks": [], "cnf_projects": [], "cnf_workloads": []}

    def run(name, *arguments, env=None, chart="charts/amf", **values):
        helm = {"chart": chart, "values": values}
        serving = [{"kind": "Amf", "query": "starts_with(spec.kubernetes, 'v1.34.')"}]
        amf = {"name": "amf", "namespace": "core", "pool": "demo-cnf", "helm": helm, "ready_when": serving}
        given = site_arguments({**site, "workload_entries": [amf]}, tmp_path)
        played = run_playbook(playbook(name), *given, "-vvv", "--diff", *arguments, env=env, cwd=EXAMPLES)
        assert played.code == 0, played.output[-6000:]
        output.append(played.output)
        return played

    def running():
        return {pod["metadata"]["uid"] for pod in lab.guest.list("Pod", "core", labels="app=amf")}

    with Knobs(lab.dir).using(speed=10), ending_pods(lab.guest, "core") as ended:
        run("deploy", env=with_renderers())
        data, first, mark = lab.guest.get("Secret", "amf", "core")["data"], running(), lab.requests.mark()
        assert (run("deploy", env=with_renderers()).changed, lab.requests.writes_since(mark)) == (0, [])
        assert ended == ["migrate", "register"] and lab.guest.get(*CRD)
        run("deploy", env=with_renderers(), replicas=2)
        assert (ended[2:], lab.guest.get("Secret", "amf", "core")["data"]) == (["migrate"], data)
        assert first < running() and b"{{ time }} {{ message }}" in base64.b64decode(data["amf.conf"])
        run("teardown", chart="charts/gone")
    assert (lab.guest.get("Namespace", "core"), lab.guest.get(*CRD)) == (None, None)
    shown = json.dumps([output, [path.read_text() for path in (tmp_path / "reports").iterdir()]])
    assert not [
        text for text in (base64.b64decode(data["password"]).decode(), *data.values(), "log_format") if text in shown
    ]
