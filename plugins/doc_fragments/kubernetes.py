# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    # Modules list this before kubernetes.core.k8s_auth_options, so that it wins where our behaviour differs.
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - A kubeconfig's path, or its content as a mapping. The default is E(KUBECONFIG), then C(~/.kube/config).
      - Unlike in kubernetes.core, a kubeconfig or context named in the task wins over E(K8S_AUTH_HOST) and
        E(K8S_AUTH_API_KEY), so a request cannot go to another cluster than the one named.
    type: raw
  proxy:
    description:
      - The URL of an HTTP or HTTPS proxy. The default is the kubeconfig's C(proxy-url), then E(HTTPS_PROXY).
      - SOCKS is not supported.
    type: str
  no_proxy:
    description:
      - Hosts, domains and networks in CIDR notation to reach without the proxy, separated by commas.
      - The default is E(NO_PROXY).
    type: str
  retry_timeout:
    description: For how many seconds a request is repeated after a 429, a 5xx or a lost connection.
    type: int
    default: 90
requirements:
  - jmespath >= 0.9.5, for the queries in a site file
  - kubernetes >= 37.0.0, to talk to a cluster
  - PyYAML >= 6.0.3
  - urllib3 >= 2.8.0
  - websocket-client >= 1.5.3, to read a node's files
"""

    HOSTED_CLUSTER = r"""
options:
  hosted_cluster:
    description:
      - A HostedCluster. The connection options then address its management cluster, and the guest is reached with the
        HostedCluster's own kubeconfig, which never leaves the module.
    type: dict
    suboptions:
      name:
        description: The HostedCluster's name.
        type: str
        required: true
      namespace:
        description: The HostedCluster's namespace.
        type: str
        default: clusters
      platform:
        description: With V(standalone), the connection options address the cluster itself. It has no namespace.
        type: str
        choices: [hosted, standalone]
        default: hosted
        version_added: 1.1.0
      kubeconfig:
        description: The management cluster's kubeconfig, in place of O(kubeconfig).
        type: raw
      context:
        description: The management cluster's context, in place of O(context).
        type: str
"""
