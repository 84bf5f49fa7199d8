---
major_changes:
  - nfv_network, nodepool - a network is made for the cluster's project, and a pool's ports get
    ``portSecurityPolicy`` ``Disabled``. Neutron refused every node's port on the networks of 1.0.0. A rerun repairs a
    pool that never got a node, and leaves a pool in service as it is. See ``docs/openstack.md``.
minor_changes:
  - Overlapping subnets, an attachment's addresses outside its network, and hosts that leave an aggregate while a pool's
    servers run there are warned of.
  - nodepool - the quota check follows Nova's unified limits. The pool's new key ``allow_over_quota`` makes it a warning.
bugfixes:
  - nfv_network - tags fit the 60 characters of Wallaby, and two runs that each made a network of one name keep one.
  - nfv_flavor - a flavor that was deleted or edited under its servers is restored, if the site has what they booted with.
  - nodepool - a login to another project than the cluster's is refused. It planned to replace every node.
  - An answer of 200 from OpenStack without the expected list is an error, not an empty list.
