"""HyperShift and Cluster API."""
