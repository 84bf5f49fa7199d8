# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cloud:
    description:
      - The login of the cluster's project, as a name in C(clouds.yaml) or as a mapping with the keys of such an entry.
      - The name V(envvars) takes the login from the C(OS_*) variables.
    type: raw
    required: true
  admin_cloud:
    description:
      - An administrator's login to the same cloud and region, in the same form.
      - Without it, what exists is checked as far as the project can see it, and nothing is written.
    type: raw
  cluster:
    description:
      - The hosted cluster on whose behalf the task acts. No cluster is contacted.
      - What the task manages is tagged with it, and stays until the last cluster that tagged it has left.
    type: dict
    required: true
    suboptions:
      name:
        description: The name of the HostedCluster.
        type: str
        required: true
      namespace:
        description: The namespace of the HostedCluster.
        type: str
        default: clusters
  state:
    description:
      - V(absent) takes the cluster's tag off. With the last tag goes what the collection created or added, unless
        it is still in use. What existed before is never deleted.
    type: str
    choices: [present, absent]
    default: present
  purge:
    description: With O(state=absent), also cover what carries the cluster's tag and is not listed, as after a rename.
    type: bool
    default: false
  keep:
    description: Names or ids that O(state=absent) leaves alone, such as those that a pool with no servers still names.
    type: list
    elements: str
    default: []
  retry_timeout:
    description: Seconds for which a request is repeated while a service is busy or cannot be reached.
    type: int
    default: 90
requirements:
  - openstacksdk >= 1.0.0
"""
