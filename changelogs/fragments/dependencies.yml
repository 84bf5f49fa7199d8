---
major_changes:
  - The collection depends on kubernetes.core 6.2.0 or a later 6.x, on openstack.cloud 2.6.0 or later, and on the Python
    library jmespath. Where ``ansible-galaxy`` cannot reach a server, install the two collections first.
minor_changes:
  - nfv_flavor, nfv_network - take openstack.cloud's login options ``auth``, ``auth_type``, ``region_name``, ``interface``,
    ``validate_certs``, ``ca_cert``, ``client_cert``, ``client_key`` and ``api_timeout``. With ``auth``, ``cloud`` is optional.
  - The action groups ``cnf.tuning.k8s_auth`` and ``cnf.tuning.openstack_auth`` give one login to our modules and to those of
    kubernetes.core or openstack.cloud.
  - nodepool_tuning role - after a failure, it shows Nova's faults of the pools' servers and their unbound ports.
  - workload and sriov_operator roles - after a failure, they show the troubled pods, their warning events and log tails.
bugfixes:
  - node_verify, cfs_quota_check - the kubelet's files are parsed with PyYAML, on the controller if the node lacks it. Anchors
    are read, and block scalars keep their indentation and their lines that start with ``#``.
