"""Simulated OpenShift operators and kubelets. See README.md."""
