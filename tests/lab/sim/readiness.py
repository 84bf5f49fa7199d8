"""How the simulators tell the launcher that a cluster has come to rest."""

import json

_FILE = "sim-ready.json"  # {cluster: its API server}


def report(cluster, ready):
    path = cluster.lab_dir / _FILE
    known = json.loads(path.read_text()) if path.exists() else {}
    draft, server = path.with_suffix(".new"), cluster.settings["server"] if ready else None
    draft.write_text(json.dumps({**known, f"{cluster.namespace}/{cluster.name}": server}))
    draft.replace(path)
