# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    # openstack.cloud's fragment also promises wait, timeout, an SDK log and a default interface, which do not apply.
    DOCUMENTATION = r"""
options:
  cloud:
    description:
      - The login of the cluster's project, as a name in C(clouds.yaml) or as a mapping with the keys of such an entry.
      - The name V(envvars) takes the login from the C(OS_*) variables.
      - Either this or O(auth) is required. The other login options, which are those of openstack.cloud, override it.
    type: raw
  auth:
    description: The project's credentials, such as C(auth_url), C(username), C(password) and C(project_name).
    type: dict
    version_added: 1.1.0
  auth_type:
    description: The Keystone plugin that reads O(auth), such as V(v3applicationcredential).
    type: str
    version_added: 1.1.0
  client_cert:
    description: The path of a client certificate for the project's login.
    type: str
    aliases: [cert]
    version_added: 1.1.0
  client_key:
    description: The path of the key for O(client_cert).
    type: str
    aliases: [key]
    version_added: 1.1.0
  region_name:
    description: The region, for both logins.
    type: str
    version_added: 1.1.0
  interface:
    description: Which of the catalog's endpoints both logins use. The default is each login's own, then V(public).
    type: str
    choices: [admin, internal, public]
    aliases: [endpoint_type]
    version_added: 1.1.0
  validate_certs:
    description: Whether the services' certificates are verified, for both logins.
    type: bool
    aliases: [verify]
    version_added: 1.1.0
  ca_cert:
    description: The path of the CA certificates that both logins trust.
    type: str
    aliases: [cacert]
    version_added: 1.1.0
  api_timeout:
    description: Seconds to wait for one answer, for both logins. The default is each login's own, then 60.
    type: int
    version_added: 1.1.0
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
      platform:
        description: With V(standalone), the namespace is ignored.
        type: str
        choices: [hosted, standalone]
        default: hosted
        version_added: 1.1.0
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
