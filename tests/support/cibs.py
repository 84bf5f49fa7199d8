"""Builds CIBs for tests, and reads them back without the collection's code."""

import os
import subprocess
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

ONLINE = 'in_ccm="true" crmd="online" join="member" expected="member"'
MONITOR = '<operations><op id="{}-monitor" name="monitor" interval="60s"/></operations>'


def pairs(tag, set_id, values, extra="", inner=""):
    listed = "".join(
        f'<nvpair id="{set_id}-{index}" name={quoteattr(name)} value={quoteattr(str(value))}/>'
        for index, (name, value) in enumerate((values or {}).items())
    )
    return f'<{tag} id="{set_id}" {extra}>{inner}{listed}</{tag}>' if listed else ""


def primitive(
    name, demand=None, agent="pacemaker:Dummy", params=None, meta=None, template=None, inner="", tag="primitive"
):
    provider, kind = agent.split(":")
    source = f'template="{template}"' if template else f'class="ocf" provider="{provider}" type="{kind}"'
    return (
        f'<{tag} id="{name}" {source}>{pairs("utilization", f"{name}-u", demand)}{inner}'
        f"{pairs('instance_attributes', f'{name}-p', params)}{pairs('meta_attributes', f'{name}-m', meta)}</{tag}>"
    )


def vm(name, demand=None, **more):
    return primitive(name, demand, "heartbeat:VirtualDomain", **more)


def node_agent(monitor=True, **params):
    inner = MONITOR.format("nu") if monitor else ""
    return clone("nu-clone", primitive("nu", None, "heartbeat:NodeUtilization", params, inner=inner))


def clone(name, inner, meta=None):
    return f'<clone id="{name}">{pairs("meta_attributes", f"{name}-m", meta)}{inner}</clone>'


def group(name, *members):
    return f'<group id="{name}">{"".join(members)}</group>'


def cib(nodes, *resources, strategy=None, properties=None, constraints="", stickiness=None, offline=(), standby=()):
    """`nodes` maps each name to its capacity."""
    settings = {
        "stonith-enabled": "false",
        **({"placement-strategy": strategy} if strategy else {}),
        **(properties or {}),
    }
    listed = states = ""
    for number, (name, capacity) in enumerate(nodes.items(), 1):
        attributes = pairs("instance_attributes", f"{name}-a", {"standby": "on"} if name in standby else {})
        listed += f'<node id="{number}" uname="{name}">{pairs("utilization", f"{name}-u", capacity)}{attributes}</node>'
        states += "" if name in offline else f'<node_state id="{number}" uname="{name}" {ONLINE}/>'
    defaults = pairs("meta_attributes", "defaults", {"resource-stickiness": stickiness} if stickiness else {})
    return f"""<cib validate-with="pacemaker-3.2" admin_epoch="0" epoch="5" num_updates="0" have-quorum="1">
<configuration>
<crm_config>{pairs("cluster_property_set", "cib-bootstrap-options", settings)}</crm_config>
<nodes>{listed}</nodes>
<resources>{"".join(resources)}</resources>
<constraints>{constraints}</constraints>
<rsc_defaults>{defaults}</rsc_defaults>
</configuration>
<status>{states}</status>
</cib>
"""


def tool(path, *command):
    """Runs one of Pacemaker's tools on a file."""
    environment = {**os.environ, "CIB_file": str(path), "CIB_shadow_dir": str(path.parent)}
    environment.pop("CIB_shadow", None)
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def start_resources(path):
    tool(path, "crm_simulate", "--xml-file", path, "--simulate", "--save-output", path)
    return path


def stored(path, owner, tag="utilization"):
    """The pairs of a node or resource, or with no owner the cluster properties."""
    root = ElementTree.parse(path).getroot()
    if owner is None:
        found = root.findall("configuration/crm_config/*/nvpair")
    else:
        found = root.findall(f".//node[@uname='{owner}']/{tag}/nvpair") + root.findall(
            f".//*[@id='{owner}']/{tag}/nvpair"
        )
    return {pair.get("name"): pair.get("value") for pair in found}


def epoch(path):
    return int(ElementTree.parse(path).getroot().get("epoch"))
