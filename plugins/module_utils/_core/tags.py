"""The tags of the playbooks."""

from __future__ import annotations

# The stages behind each tag. `verify` is the verification of the nodes and the audit of CPU limits.
TAGS = {
    "flavors": ("flavors",),
    "networks": ("networks",),
    "pools": ("pools",),
    "sriov": ("sriov",),
    "projects": ("resource_override", "projects"),
    "workloads": ("workloads",),
    "verify": ("verify",),
}
