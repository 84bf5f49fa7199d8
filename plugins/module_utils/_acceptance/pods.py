"""The pods that measure. Users' text reaches a script as arguments, and never as part of it."""

from __future__ import annotations

from .._model.objects import Object
from .._model.pods import PAGES_PREFIX, format_amount
from .._model.workload.testpmd import PINNED_ANNOTATIONS, device_variable
from .figures import BUCKETS, MARK
from .spec import BURST, AcceptanceSpec

ACCOUNT = "acceptance"
_CRC_BYTES = 4
_START = f"""\
set -euf
exec 2>&1
refuse() {{ echo "$1"; exit 1; }}
expand() {{ for range in $(echo "$1" | tr , ' '); do seq "${{range%-*}}" "${{range#*-}}"; done; }}
allowed=$(sed -n 's/^Cpus_allowed_list:[[:space:]]*//p' /proc/self/status)
online=$(cat /sys/devices/system/cpu/online)
echo "{MARK} CPUs $allowed of $online"
first=${{allowed%%[-,]*}} last=${{allowed##*[-,]}} work=${{TMPDIR:-/tmp}}
"""
# A real-time thread that spins would starve other pods on shared CPUs, and its own main thread on the same core.
_LATENCY = f"""\
command -v "$1" >/dev/null || refuse "The image has no $1"
[ "$(expand "$allowed" | grep -c .)" = "$CPUS" ] && [ "$allowed" != "$online" ] ||
  refuse "The pod is on the shared CPUs $allowed, so $1 was not started"
core=$(expand "$(cat "/sys/devices/system/cpu/cpu$first/topology/thread_siblings_list")")
if ! cpus=$(expand "$allowed" | grep -vxF "$core"); then
  [ "$PRIORITY" = 0 ] || refuse "The CPUs $allowed are one core, and $1 needs another for its main thread"
  cpus=$(expand "$allowed")
fi
list=$(echo $cpus | tr ' ' ,)
case $1 in
  oslat) set -- "$@" --cpu-list "$list" --cpu-main-thread "$first" ;;
  *) set -- "$@" --threads="$(echo "$cpus" | grep -c .)" --affinity="$list" --mainaffinity="$first" ;;
esac
"$@" --json="$work/result" >"$work/output" 2>&1 || refuse "$(tail -n 3 "$work/output")"
echo "{MARK} result for CPUs $list"
cat "$work/result"
"""
_TESTPMD = """\
program=$(command -v dpdk-testpmd || command -v testpmd) || refuse "The image has no testpmd"
if [ -n "$DEVICE_VARIABLE" ]; then
  address=$(printenv "$DEVICE_VARIABLE") || refuse "$DEVICE_VARIABLE is not set, so there is no VF"
  set -- --allow "$address" "$@"
fi
set -- "$program" --lcores "0@$first,1@$last" "$@"
"""
# A promiscuous port would send other stations' frames back under their addresses.
_FORWARDER = """\
echo 'set promisc all off' >"$work/commands"
exec "$@" --cmdline-file="$work/commands"
"""
# Only testpmd's prompt can stop the traffic and still count what is under way. `say` returns once its commands have
# run, which the next prompt shows. The first start and stop empty the queue, so that the counters begin at 0.
_GENERATOR = f"""\
said=0
say() {{
  for command; do echo "$command"; said=$((said + 1)); done
  until [ "$(grep -c 'testpmd> ' "$work/output")" -gt $said ]; do
    [ ! -e "$work/ended" ] || exit 0
    sleep 0.1
  done
}}
drive() {{
  say
  say 'set promisc all off' 'set fwd rxonly' start stop 'clear port stats 0'
  say "set fwd $MODE" "$START" 'show port stats 0'
  sleep "$DURATION"
  say 'show port stats 0' stop 'set fwd rxonly' start
  sleep 2
  say stop 'show port stats 0' quit
}}
: >"$work/output"
drive | {{ code=0; "$@" 2>&1 || code=$?; echo "{MARK} exit $code"; : >"$work/ended"; }} | tee -a "$work/output"
"""


def latency_pod(test: AcceptanceSpec, node: str) -> Object:
    settings, priority = test.settings, test.settings["priority"]
    if settings["tool"] == "oslat":
        own, flag = [f"--bucket-size={BUCKETS}"], "--rtprio"
    else:
        # Without --default-system, cyclictest keeps the CPUs out of the sleep states that a workload would meet.
        own, flag = [f"--histogram={BUCKETS}", "--interval=1000", "--mlockall", "--default-system"], "--priority"
    own += [f"{flag}={priority}"] if priority else []  # cyclictest would take 0 for a real-time priority of 2
    arguments = [settings["tool"], f"--duration={settings['seconds']}", "--quiet", *own, *settings["args"]]
    return _pod(test, node, "latency", _LATENCY, arguments, CPUS=settings["cpus"], PRIORITY=priority)


def forwarder_pod(test: AcceptanceSpec, node: str) -> Object:
    """It answers in an open loop too, or the switches would not learn its address, and would flood the network."""
    return _testpmd_pod(test, node, "forwarder", _FORWARDER, ["--forward-mode=macswap", "--stats-period=1"])


def generator_pod(test: AcceptanceSpec, node: str, peer: str) -> Object:
    settings = test.settings
    own = ["--interactive", f"--eth-peer=0,{peer}", f"--txpkts={settings['frame_bytes'] - _CRC_BYTES}"]
    looped = settings["mode"] == "closed_loop"
    mode, start = ("macswap", f"start tx_first {settings['in_flight'] // BURST}") if looped else ("txonly", "start")
    return _testpmd_pod(test, node, "generator", _GENERATOR, own, MODE=mode, START=start, DURATION=settings["seconds"])


def attachment_of(test: AcceptanceSpec) -> str | None:
    """Mellanox's driver works through the kernel's interface, which has to be moved into the pod."""
    return test.name if test.network and test.network["nic"] == "mellanox" else None


def _testpmd_pod(
    test: AcceptanceSpec, node: str, role: str, script: str, own: list[str], **variables: object
) -> Object:
    settings, paged = test.settings, any(name.startswith(PAGES_PREFIX) for name in test.requests)
    eal = ["--in-memory"] if paged else ["--no-huge", "-m", "96"]
    eal += ["--no-pci", f"--vdev={settings['vdev']}"] if settings["vdev"] else []
    # With --nb-ports testpmd exits if it could not open the port. The rings hold all packets of a closed loop.
    usual = ["--nb-ports=1", "--nb-cores=1", "--rxd=2048", "--txd=2048", "--total-num-mbufs=16384", f"--burst={BURST}"]
    arguments = [*eal, *settings["eal_args"], "--", *usual, *own, *settings["args"]]
    device = device_variable(test.network) if test.network else ""
    pod = _pod(test, node, role, _TESTPMD + script, arguments, DEVICE_VARIABLE=device, **variables)
    if paged:
        pod["spec"]["volumes"] = [{"name": "hugepages", "emptyDir": {"medium": "HugePages"}}]
        pod["spec"]["containers"][0]["volumeMounts"] = [{"name": "hugepages", "mountPath": "/dev/hugepages"}]
    if attachment := attachment_of(test):
        pod["metadata"]["annotations"]["k8s.v1.cni.cncf.io/networks"] = attachment
    return pod


def _pod(test: AcceptanceSpec, node: str, role: str, script: str, arguments: list[str], **variables: object) -> Object:
    amounts = {name: format_amount(name, amount) for name, amount in test.requests.items()}
    container = {
        "name": role,
        "image": test.settings["image"],
        # The kubelet turns $$ into $, and would replace a $(NAME).
        "command": [text.replace("$", "$$") for text in ("/bin/sh", "-c", _START + script, role, *arguments)],
        "env": [{"name": name, "value": str(value)} for name, value in variables.items()],
        "resources": {"requests": amounts, "limits": dict(amounts)},
        "securityContext": {"privileged": True, "runAsUser": 0},
    }
    taints = test.plan.get("taints") or []
    spec = {
        # The scheduler could preempt a pod to make room. A kubelet does that only for the system's critical pods.
        "nodeName": node,
        "tolerations": [{"key": one["key"], "operator": "Exists", "effect": one["effect"]} for one in taints],
        "runtimeClassName": test.plan.get("runtime_class"),
        "serviceAccountName": ACCOUNT,
        "automountServiceAccountToken": False,
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 2,
        "containers": [container],
    }
    metadata = {"name": f"{test.name}-{role}", "annotations": dict(PINNED_ANNOTATIONS)}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
