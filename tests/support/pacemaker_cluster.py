"""Real Corosync and Pacemaker nodes, each in namespaces and cgroups of its own. Needs root."""

import contextlib
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from support import needs, pacemaker_tools
from support.kubelet import cgroups
from support.waiting import eventually

NAMESPACES = ["--mount", "--net", "--pid", "--uts", "--ipc", "--cgroup"]
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
COROSYNC = """
totem {{
  version: 2
  cluster_name: test
  transport: knet
  crypto_cipher: none
  crypto_hash: none
  token: 10000
}}
system {{
  move_to_root_cgroup: no
  sched_rr: no
}}
resources {{
  watchdog_device: off
}}
logging {{
  to_syslog: no
  to_stderr: yes
}}
quorum {{
  provider: corosync_votequorum
}}
nodelist {{
{nodes}}}
"""
# The short dc-deadtime saves the 20 seconds for which a new node listens for a controller.
FIRST_CIB = """<cib validate-with="pacemaker-3.2" admin_epoch="0" epoch="1" num_updates="0"><configuration>
<crm_config><cluster_property_set id="cib-bootstrap-options">
<nvpair id="no-fencing" name="stonith-enabled" value="false"/><nvpair id="haste" name="dc-deadtime" value="2s"/>
</cluster_property_set></crm_config><nodes/><resources/><constraints/></configuration><status/></cib>"""


def until(what, holds):
    eventually(holds, 120, what, interval=0.3)


class Node:
    def __init__(self, name, folder, stack):
        self.name, self.folder, self.cgroups, self.daemons = name, folder, {}, []
        (folder / "scratch").mkdir(parents=True)
        stack.callback(cgroups.remove, self.cgroups)
        cgroups.create(f"cnf-tuning-pacemaker-{os.getpid()}-{name}", self.cgroups, controllers=())
        script = Path(__file__).with_name("pacemaker_node.sh")
        packages = pacemaker_tools.require(pacemaker_tools.unpacked)
        unshare = ["unshare", *NAMESPACES, "--mount-proc", "--kill-child"]
        self.holder = subprocess.Popen(
            cgroups.inside(self.cgroups, *unshare, "sh", script, name, packages, folder / "scratch"),
            env={"PATH": PATH},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        stack.callback(self._end)
        assert self.holder.stdout.readline() == "ready\n", f"the namespaces of {name} could not be set up"
        self.pid = subprocess.check_output(["pgrep", "--parent", str(self.holder.pid)], text=True).strip()

    def command(self, *arguments):
        """The command line that runs a program on this node."""
        enter = ["nsenter", "--target", self.pid, *NAMESPACES, "setpriv", "--bounding-set", "-sys_boot"]
        return cgroups.inside(self.cgroups, *enter, "env", f"PATH={PATH}", *arguments)

    def run(self, *arguments, stdin="", check=True):
        command = self.command(*arguments)
        done = subprocess.run(command, env={"PATH": PATH}, input=stdin, capture_output=True, text=True, timeout=180)
        assert not (check and done.returncode), f"{arguments}: {done.stdout}{done.stderr}"
        return done.stdout

    def start(self, addresses):
        listed = "".join(
            f"node {{\nname: {name}\nnodeid: {number}\nring0_addr: {address}\n}}\n"
            for number, (name, address) in enumerate(addresses.items(), 1)
        )
        self.run("tee", "/etc/corosync/corosync.conf", stdin=COROSYNC.format(nodes=listed))
        self.run("tee", "/var/lib/pacemaker/cib/cib.xml", stdin=FIRST_CIB)
        self.run("chown", "hacluster:haclient", "/var/lib/pacemaker/cib/cib.xml")
        self._spawn("corosync", "-f")
        until("Corosync", lambda: "Quorate" in self.run("corosync-quorumtool", "-s", check=False))
        self._spawn("pacemakerd")

    def cib(self):
        return ElementTree.fromstring(self.run("cibadmin", "--query", check=False) or "<cib/>")

    def _spawn(self, *arguments):
        with open(self.folder / f"{arguments[0]}.log", "w") as log:
            self.daemons.append(subprocess.Popen(self.command(*arguments), env={"PATH": PATH}, stdout=log, stderr=log))

    def _end(self):
        """The kernel ends every process of a PID namespace with its first."""
        self.holder.communicate(timeout=60)
        for daemon in self.daemons:
            daemon.wait(60)


@contextlib.contextmanager
def nodes(folder, *names):
    """Nodes on which nothing runs yet."""
    if os.geteuid():
        needs.missing("root")
    for tool in ("unshare", "nsenter", "setpriv", "pgrep", "ip"):
        needs.tool(tool)
    with contextlib.ExitStack() as stack:
        yield [Node(name, folder / name, stack) for name in names]


def form_cluster(members):
    """Starts one node, or two that share a cable, and waits until all have joined."""
    addresses = {members[0].name: "127.0.0.1"}
    if len(members) == 2:
        first, second = members
        cable = ["cable", "netns", first.pid, "type", "veth", "peer", "name", "cable", "netns", second.pid]
        subprocess.run(["nsenter", "--target", first.pid, "--net", "ip", "link", "add", *cable], check=True)
        addresses = {first.name: "192.0.2.1", second.name: "192.0.2.2"}
        for node in members:
            node.run("ip", "address", "add", f"{addresses[node.name]}/24", "dev", "cable")
            node.run("ip", "link", "set", "cable", "up")
    for node in members:
        node.start(addresses)

    def joined():
        cib = members[0].cib()
        return cib.get("have-quorum") == "1" and len(cib.findall("status/node_state[@join='member']")) == len(members)

    until("the nodes to join", joined)
