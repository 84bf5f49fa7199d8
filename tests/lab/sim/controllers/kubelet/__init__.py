"""The kubelets of the simulated nodes."""
