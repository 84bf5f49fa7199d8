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
  username:
    description:
      - The user name for HTTP basic authentication, with O(password). The default is E(K8S_AUTH_USERNAME).
      - OpenShift's API server does not take it. Use O(api_key) or O(kubeconfig) there.
    type: str
  proxy:
    description:
      - The URL of an HTTP or HTTPS proxy. The default is the kubeconfig's C(proxy-url), then E(HTTPS_PROXY).
      - Its login goes in the URL or in O(proxy_headers.proxy_basic_auth). SOCKS is not supported.
    type: str
  no_proxy:
    description:
      - Hosts, domains and networks in CIDR notation to reach without the proxy, separated by commas.
      - The default is E(K8S_AUTH_NO_PROXY), then E(NO_PROXY). A network matches only a server that is given by its
        address. The management cluster and the guest are matched separately.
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
      - The cluster to work on, as in the site's C(cnf_cluster).
      - For a hosted cluster the connection options address its management cluster. The guest is reached with the
        HostedCluster's own kubeconfig, which never leaves the module.
    type: dict
    suboptions:
      name:
        description: The name of the HostedCluster. For a standalone cluster, a name of your choice that never changes.
        type: str
        required: true
      namespace:
        description: The namespace of the HostedCluster. A standalone cluster ignores it.
        type: str
        default: clusters
      platform:
        description:
          - V(hosted) is a HyperShift hosted cluster, whose pools are NodePools on its management cluster.
          - V(standalone) is a cluster with its own control plane. The connection then addresses the cluster itself.
        type: str
        choices: [hosted, standalone]
        default: hosted
        version_added: 1.1.0
      kubeconfig:
        description:
          - The kubeconfig of the management cluster, or of a standalone cluster, as a path or as a mapping.
          - It takes the place of the module's own O(kubeconfig).
        type: raw
      context:
        description: The context to use in that kubeconfig. It takes the place of the module's own O(context).
        type: str
"""
