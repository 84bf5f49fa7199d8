# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - A kubeconfig's path, or its content as a mapping. The default is E(KUBECONFIG), then C(~/.kube/config).
      - Unlike in kubernetes.core, a kubeconfig or context named in the task wins over E(K8S_AUTH_HOST) and
        E(K8S_AUTH_API_KEY), so a request cannot go to another cluster than the one named.
    type: raw
  context:
    description: The kubeconfig's context to use.
    type: str
  host:
    description: The API server's URL.
    type: str
  api_key:
    description: A bearer token.
    type: str
  username:
    description: A user name for HTTP basic authentication.
    type: str
  password:
    description: The password for O(username).
    type: str
  validate_certs:
    description: Whether the server's certificate is verified.
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: The path of the CA certificates to trust.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The path of a client certificate.
    type: path
    aliases: [cert_file]
  client_key:
    description: The path of the key for O(client_cert).
    type: path
    aliases: [key_file]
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
  proxy_headers:
    description: Headers to send to the proxy.
    type: dict
    suboptions:
      proxy_basic_auth:
        description: C(user:password) for the C(Proxy-Authorization) header.
        type: str
      basic_auth:
        description: C(user:password) for the C(Authorization) header.
        type: str
      user_agent:
        description: The C(User-Agent) header.
        type: str
  persist_config:
    description: Whether refreshed tokens are saved to the kubeconfig.
    type: bool
  impersonate_user:
    description: A user to act as, in place of the identity that the kubeconfig's C(as) keys name.
    type: str
  impersonate_groups:
    description: Groups to act as.
    type: list
    elements: str
  retry_timeout:
    description: For how many seconds a request is repeated after a 429, a 5xx or a lost connection.
    type: int
    default: 90
notes:
  - The connection options are those of kubernetes.core, and can be set in the same C(K8S_AUTH_*) variables.
requirements:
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
      kubeconfig:
        description: The management cluster's kubeconfig, in place of O(kubeconfig).
        type: raw
      context:
        description: The management cluster's context, in place of O(context).
        type: str
"""
