"""Where one lab keeps its state."""

import json
import os
import shlex
import sys
from pathlib import Path

from .installing import HOME
from .processes import Processes

DEMO = "clusters/demo"
_FOREIGN_PREFIXES = ("K8S_AUTH_", "OS_")


def write_json(path, value):
    """Readers see the old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(json.dumps(value, indent=1))
    draft.chmod(0o600)
    return draft.replace(path)


def without_credentials(environ):
    """`environ` less the variables that could send Ansible to a real cluster or cloud."""
    return {name: value for name, value in environ.items() if not name.startswith(_FOREIGN_PREFIXES)}


class Layout:
    def __init__(self, folder=None):
        self.dir = Path(folder or os.environ.get("LAB_DIR") or HOME).resolve()
        self.run = self.dir / "run"
        self.pki = self.run / "pki"
        self.description = self.dir / "lab.json"
        self.env_file = self.dir / "env"
        self.clouds_file = self.run / "clouds.yaml"
        self.processes = Processes(self.run)

    def read(self):
        return json.loads(self.description.read_text())

    def update(self, **entries):
        write_json(self.description, {**(self.read() if self.description.exists() else {}), **entries})

    @property
    def platform(self):
        return self.read().get("platform", "hosted") if self.description.exists() else "hosted"

    @property
    def first_cluster(self):
        """The one that KUBECONFIG names."""
        return DEMO if self.platform == "standalone" else "management"

    def is_running(self):
        return self.env_file.exists() and any(map(self.processes.find, self.processes.names()))

    def plane(self, key):
        """The name under which "management" or a guest ("namespace/name") keeps its files and processes."""
        return key.replace("/", "_")

    def kubeconfig(self, key):
        return self.run / f"{self.plane(key)}.kubeconfig"

    def _programs(self):
        return os.pathsep.join([str(Path(sys.executable).parent), str(self.run / "bin")])

    def _variables(self):
        return {
            "LAB_DIR": str(self.dir),
            "CNF_LAB_PLATFORM": self.platform,
            "ANSIBLE_REMOTE_TMP": str(self.run / "ansible"),  # the account may have no home folder
            "KUBECONFIG": str(self.kubeconfig(self.first_cluster)),
            "LAB_GUEST_KUBECONFIG": str(self.kubeconfig(DEMO)),
            "LAB_MOLECULE_PRERUN": "false",  # without it, a guarded molecule.yml is invalid
            "OS_CLIENT_CONFIG_FILE": str(self.clouds_file),
            "OS_CLIENT_SECURE_FILE": str(self.run / "secure.yaml"),  # else the user's own would be merged in
            **self._confinement(),
        }

    def _confinement(self):
        """Overrides the user's own no_proxy, which is just where their real clusters are listed."""
        proxy = self.description.exists() and self.read().get("refusing_proxy")
        if not proxy:
            return {}
        # K8S_AUTH_PROXY alone wins over a kubeconfig's proxy-url.
        proxies = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "K8S_AUTH_PROXY")
        bypasses = ("no_proxy", "NO_PROXY", "K8S_AUTH_NO_PROXY")
        return {**dict.fromkeys(proxies, proxy), **dict.fromkeys(bypasses, "127.0.0.1")}

    def environment(self):
        bypass = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
        path = os.pathsep.join([self._programs(), os.environ.get("PATH", os.defpath)])
        return {"PATH": path, "no_proxy": bypass, "NO_PROXY": bypass, **self._variables()}

    def write_env_file(self):
        write_json(self.run / "secure.yaml", {"clouds": {}})
        foreign = "; ".join(rf"s/^\({prefix}[A-Za-z0-9_]*\)=.*/\1/p" for prefix in _FOREIGN_PREFIXES)
        lines = [
            f"for _lab in $(env | sed -n '{foreign}'); do unset \"$_lab\"; done; unset _lab",
            f'export PATH={shlex.quote(self._programs())}:"$PATH"',
            'no_proxy="${no_proxy:-${NO_PROXY:-}}"; export no_proxy="127.0.0.1${no_proxy:+,$no_proxy}"',
            'export NO_PROXY="$no_proxy"',
            *(f"export {name}={shlex.quote(value)}" for name, value in self._variables().items()),
        ]
        self.env_file.write_text("\n".join(lines) + "\n")
