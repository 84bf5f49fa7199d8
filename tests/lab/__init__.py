"""Real Kubernetes and OpenStack API services with simulated operators, on loopback. See README.md."""
