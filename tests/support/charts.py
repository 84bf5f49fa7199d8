"""Charts for the tests, rendered by the real helm, and a stand-in for the programs in their hooks' pods."""

import contextlib
import json
import os
import subprocess
import threading

from lab.api import ApiError
from lab.installing import renderers
from support.sites import EXAMPLES

AMF = EXAMPLES / "charts" / "amf"


def with_renderers():
    return {"PATH": f"{renderers()}{os.pathsep}{os.environ['PATH']}"}


def write_chart(folder, *templates):
    """Each template is a manifest, or text."""
    (folder / "templates").mkdir(parents=True, exist_ok=True)
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: test, version: 1.0.0}")
    texts = (one if isinstance(one, str) else json.dumps(one) for one in templates)
    (folder / "templates" / "all.yaml").write_text("\n---\n".join(texts))
    return folder


def rendered(chart, name="app", **values):
    """The option `rendered`, as the action of workload_render makes it."""
    command = [renderers() / "helm", "template", name, chart, "--include-crds", "--values=-"]
    command += ["--kube-version=1.33.0", "--api-versions=core.example.com/v1/Amf"]
    given = json.dumps(values)
    texts = [subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout for _ in range(2)]
    return {name: {"texts": texts, "values": given}}


def hook(manifest, events, **annotations):
    own = {f"helm.sh/hook-{key.replace('_', '-')}": str(value) for key, value in annotations.items()}
    return {**manifest, "metadata": {**manifest["metadata"], "annotations": {"helm.sh/hook": events, **own}}}


@contextlib.contextmanager
def ending_pods(guest, namespace, failing=()):
    """No container runs in the lab, so this ends the pods that are not restarted. It lists their containers' names."""
    ended, stop = [], threading.Event()

    def work():
        while not stop.wait(0.1):
            for pod in guest.list("Pod", namespace):
                if pod["spec"]["restartPolicy"] == "Never" and pod["status"]["phase"] == "Running":
                    name = pod["spec"]["containers"][0]["name"]
                    status = {"phase": "Failed" if name in failing else "Succeeded"}
                    with contextlib.suppress(ApiError):
                        guest.patch("Pod", pod["metadata"]["name"], {"status": status}, namespace, "status")
                        ended.append(name)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield ended
    finally:
        stop.set()
        thread.join()
