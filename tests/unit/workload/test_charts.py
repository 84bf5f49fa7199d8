"""What is made of a rendered chart before any cluster is asked."""

import base64
import json

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.generated import hiding, keep_generated
from support.charts import AMF, hook, rendered, with_renderers, write_chart
from support.running import run_module
from support.sites import example_site, play, words
from support.workloads import checked, container, controller, deployment, entry, plan, pod, simple

CHART = entry(helm={"chart": "any"})
AMF_OBJECT = {"apiVersion": "example.com/v1", "kind": "Amf", "metadata": {"name": "amf"}}


def check(chart, **options):
    given = {"workloads": [CHART], "pools": [plan()], "admission": False, "rendered": chart and rendered(chart)}
    return run_module("workload_check", {**given, **options})


class Cluster:
    """Holds what the last run made of a chart's Secrets, as text."""

    def __init__(self, folder):
        self.folder, self.objects, self.record = folder, {}, {}

    def run(self, *templates, **values):
        problems = Problems()
        texts = rendered(write_chart(self.folder, pod(), *templates), **values)
        workloads = check_workloads([CHART], [plan()], [], "workloads", problems, rendered=texts)
        problems.raise_errors()
        (workload,) = workloads
        read = lambda one: self.objects.get(one["metadata"]["name"])  # noqa: E731
        self.settled = keep_generated(workload, workload.chart, self.record, read, False)
        self.objects = {one["metadata"]["name"]: one for one in self.settled.manifests}
        self.record = json.loads(json.dumps(self.settled.record))
        secrets = {name: one["data"] for name, one in self.objects.items() if one["kind"] == "Secret"}
        return {name: base64.b64decode(data["key"]).decode("latin-1") for name, data in secrets.items()}


def secret(name, expression):
    return f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\ndata:\n  key: {{{{ {expression} | b64enc }}}}"


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


@pytest.mark.parametrize("lost", ["nothing", "objects", "record"])
def test_every_kind_of_generated_value_lasts(cluster, lost):
    made = ("randAlphaNum 16", "randAscii 40", "randBytes 48", "uuidv4", '(genCA "ca" 1).Cert', 'htpasswd "me" "x"')
    templates = [secret(f"whole-{at}", f"({one})") for at, one in enumerate(made)]
    templates += [
        secret(f"part-{at}", f'printf "a: 1\\nkey: %s\\nb: 2" ({one})') for at, one in enumerate(made) if at != 1
    ]
    templates += [secret("binary", "randBytes 64 | b64dec"), secret("time", 'now | date "2006-01-02T15:04:05.000000"')]
    templates += [
        "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: {{ randInt 1 999999 }}}]}}"
    ]
    cluster.run(*templates)
    first = cluster.objects
    setattr(cluster, lost, {})
    cluster.run(*templates)
    assert cluster.objects == first


def test_settings_change_around_a_generated_password(cluster):
    text = secret("config", 'printf "%surl: db://%s:%s@host" .Values.more .Values.user (randAlphaNum 16)')
    first = cluster.run(text, more="", user="amf")["config"]
    assert cluster.run(text, more="level: 3\n", user="smf")["config"] == "level: 3\n" + first.replace(
        "//amf:", "//smf:"
    )


def test_a_new_object_gets_the_password_that_the_others_have_and_a_diff_hides_it(cluster):
    old = "{{ $password := randAlphaNum 16 }}\n" + secret("old", "$password")
    password = cluster.run(old)["old"]
    assert cluster.run(old, secret("new", 'print "db://amf:" $password "@host"'))["new"] == f"db://amf:{password}@host"
    assert hiding({"env": [f"x={password}"]}, cluster.settled.secrets) == {"env": ["x=(hidden)"]}


def test_a_new_certificate_renews_the_authority_that_it_comes_with(cluster):
    old = ['{{ $ca := genCA "ca" 1 }}\n' + secret("ca", "$ca.Cert"), secret("other", '(genCA "other" 1).Cert')]
    first = cluster.run(*old)
    second = cluster.run(*old, secret("new", 'print (genSignedCert "amf" nil nil 1 $ca).Cert $ca.Cert'))
    assert first["ca"] != second["ca"] and second["new"].endswith(second["ca"]) and first["other"] == second["other"]
    assert [warning.split(" gets")[0] for warning in cluster.settled.warnings] == ["Secret ca", "Secret new"]


def test_the_hash_of_a_password_from_the_values_follows_it(cluster):
    text = secret("users", 'htpasswd "me" .Values.password')
    assert cluster.run(text, password="a") == cluster.run(text, password="a") != cluster.run(text, password="b")


def test_a_generated_name_lasts(cluster):
    text = secret("job-{{ randAlpha 8 | lower }}", '"x"')
    assert cluster.run(text) == cluster.run(text)


@pytest.mark.parametrize(
    ("events", "severity"), [("pre-install", None), ("pre-upgrade", "warning"), ("post-install", "error")]
)
def test_hooks_need_quota_one_at_a_time(tmp_path, events, severity):
    hooks = [hook(controller("Job", container(cpu="1500m"), name=name), events) for name in "ab"]
    chart = write_chart(tmp_path, deployment(own := container(), replicas=1), *hooks)

    def found(cpus):
        projects = [{"namespace": "cnf", "tier": "cnf", "hard": {"requests.cpu": cpus}}]
        findings = check(chart, projects=projects)["workloads"][0]["prediction"]["findings"]
        return {one["severity"] for one in findings if one["check"] == "quota"}

    cpus = own["resources"]["limits"]["cpu"]
    assert (found(cpus + 2), found(cpus)) == (set(), {severity} - {None})


def test_a_chart_may_be_larger_than_a_file(tmp_path):
    large = [simple("ConfigMap", f"part-{number}", data={"text": "x" * 900_000}) for number in range(3)]
    assert check(write_chart(tmp_path, pod(), *large))["passed"]
    assert "limit of 16 MiB" in check(None, rendered={"app": {"texts": ["#" * 17_000_000]}})["msg"]


def test_a_module_says_how_to_have_a_chart_rendered():
    assert "workloads[0].helm: has not been rendered. Use the collection's playbooks" in check(None)["msg"]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"kind": "AMF", "query": "spec"}, "Write 'Amf'"),
        ({"kind": "Amf", "name": "smf", "query": "spec"}, "is not the name of a Amf"),
        ({"kind": "Amf", "query": "status.phase = 'Serving'"}, "is not a JMESPath expression"),
        ({"kind": "Amf", "query": "status && lenght(status.peers)"}, "there is no function lenght()"),
        ({"kind": "Amf", "query": 'status.phase == "Serving"'}, "Put text in single quotes"),
    ],
)
def test_a_mistake_in_ready_when_is_named(condition, message):
    _workloads, problems = checked(entry(AMF_OBJECT, ready_when=[condition]))
    (found,) = problems.errors + problems.warnings
    assert message in str(found)


def test_the_plan_renders_charts_and_kustomizations_and_names_all_that_fail(tmp_path):
    folder = tmp_path / "it's a, $(folder)"
    demands = '{{ if ne (toJson .Values.list) `["08","y",2]` }}{{ fail "respelt" }}{{ end }}'
    write_chart(folder / "text", demands + '{{ fail (print "saw " .Capabilities.KubeVersion.Version .Values.own) }}')
    (folder / "values.yml").write_text("own: -file")
    (folder / "pod.yml").write_text(json.dumps(pod(container(cpu=64))))
    (folder / "kustomization.yml").write_text("{resources: [pod.yml], namePrefix: my-}")
    values = {"values": {"list": ["08", "y", 2]}, "values_files": str(folder / "values.yml")}
    workloads = [
        entry(name="text", helm={"chart": str(folder / "text"), **values}),
        entry(name="gone", helm={"chart": "./charts/gone"}),
        entry(name="built", kustomize=str(folder)),
        entry(name="empty", kustomize=str(tmp_path)),
    ]
    site = {**example_site(), "cnf_workloads": workloads, "cnf_release": "4.19"}
    said = words(play("plan", site, tmp_path, env=with_renderers()))
    for text in (
        "saw v1.32.0-file",
        "There is no file or folder /",
        "Pod my-app: a pod needs 64",
        "[3].kustomize: cannot",
    ):
        assert text in said


def test_a_missing_program_is_named(tmp_path):
    site = {**example_site(), "cnf_workloads": [entry(helm={"chart": str(AMF)}), entry(name="built", kustomize=".")]}
    for program in ("mkdir", "rm", "chmod", "sleep"):
        (tmp_path / program).symlink_to(f"/bin/{program}")
    played = play("plan", site, tmp_path, env={"PATH": str(tmp_path)})
    assert played.code and 'executable "helm"' in words(played) and "'kustomize' in paths" in words(played)
