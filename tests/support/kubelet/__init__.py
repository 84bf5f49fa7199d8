"""A real kubelet with containerd, in namespaces and cgroups of its own. See tests/root/README.md."""
