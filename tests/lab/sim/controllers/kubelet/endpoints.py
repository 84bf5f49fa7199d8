"""What a kubelet answers, whichever way the request came.

The paths are those of kubernetes/kubernetes, pkg/kubelet/server/server.go.
"""

import json
import re
import shlex
from fnmatch import translate

from ... import names
from ...formats import cached
from ...objects import labels_of
from .cadvisor import metrics
from .files import file_tree


def is_reachable(node):
    return node is not None and node.running and not node.knob("unreachable")


def answer(node, path):
    """(status, content type, text)"""
    path = path.rstrip("/")
    if path == "/configz":
        return 200, "application/json", json.dumps({"kubeletconfig": node.kubelet_config})
    if path == "/metrics/cadvisor":
        return 200, "text/plain; version=0.0.4; charset=utf-8", metrics(node)
    if path == "/pods":
        pods = [running.pod for running in list(node.pods.values())]
        return (
            200,
            "application/json",
            json.dumps({"kind": "PodList", "apiVersion": "v1", "metadata": {}, "items": pods}),
        )
    if path.startswith("/containerLogs/"):
        return 200, "text/plain", f"simulated output of {path.removeprefix('/containerLogs/')}\n"
    if path == "/healthz":
        return 200, "text/plain", "ok"
    return 404, "text/plain", "404 page not found\n"


def running_pod(node, namespace, name):
    for running in list(node.pods.values()):
        metadata = running.pod["metadata"]
        if (metadata["namespace"], metadata["name"]) == (namespace, name) and not running.blocked:
            return running
    return None


def _expand(glob, paths):
    """As a shell does: a wildcard never matches a slash."""
    parts = [re.compile(translate(part)).match for part in glob.split("/")]
    prefix = re.split(r"[*?\[]", glob)[0]
    near = (path.split("/") for path in paths if path.startswith(prefix))
    return sorted("/".join(each) for each in near if len(each) == len(parts) and all(m(p) for m, p in zip(parts, each)))


@cached
def _split(script):
    return tuple(shlex.split(script))


@cached
def _expand_all(globs, paths):
    """The nodes of a pool have the same paths, and are asked for the same globs."""
    return [_expand(glob, paths) for glob in globs]


def execute(node, running, command):
    """(stdout, stderr, exit status). The one program is `grep -Hs ^ FILE...`, and only the tuned pod has the files."""
    shell = list(command[:2]) == ["sh", "-c"] and len(command) == 3
    words = _split(command[2]) if shell else tuple(command)
    if words[:3] != ("grep", "-Hs", "^"):
        return "", f"the simulated node runs only `grep -Hs ^ FILE...`, not {list(words)}\n", 127
    files = file_tree(node) if names.TUNED_POD.items() <= labels_of(running.pod).items() else {}
    matches = _expand_all(words[3:], tuple(files)) if shell else [[word] * (word in files) for word in words[3:]]
    output = "".join(f"{path}:{line}\n" for paths in matches for path in paths for line in files[path].splitlines())
    return output, "", (0 if output else 1) if all(matches) else 2
