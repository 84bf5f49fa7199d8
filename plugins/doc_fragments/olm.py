# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  catalog:
    description:
      - The CatalogSource that offers the operator, such as a mirror's.
      - The default is V(redhat-operators). With O(catalog_image) it is the package's name followed by C(-catalog).
    type: str
  catalog_namespace:
    description:
      - The namespace of the CatalogSource.
      - The default is V(openshift-marketplace). With O(catalog_image) it is the operator's own namespace.
    type: str
  catalog_image:
    description: An index image, for which a CatalogSource is made. Use it on a disconnected cluster.
    type: str
  channel:
    description: The channel of the package to subscribe to.
    type: str
    default: stable
  starting_csv:
    description:
      - The whole name of the ClusterServiceVersion to install. The default is the newest in the channel.
      - Unless O(approval=Automatic), the operator stays on that version. To upgrade, name the version that is waiting.
    type: str
  approval:
    description:
      - Whether OLM upgrades the operator by itself. The default is V(Manual) with O(starting_csv), and otherwise
        V(Automatic).
      - With V(Manual) the first install is approved, and an upgrade only if it leads to O(starting_csv). An install
        plan that would also change another operator in the namespace is left for you to approve.
    type: str
    choices: [Automatic, Manual]
  node_selector:
    description:
      - The labels of the nodes that run the operator. They replace the operator's own node selector.
      - On a cluster with no masters, such as a hosted one, the default selects the workers.
    type: dict
  tolerations:
    description:
      - The tolerations of the operator's pods. As in a pod's spec, each may have C(key), C(operator), C(value),
        C(effect) and C(tolerationSeconds).
    type: list
    elements: dict
"""
