"""The ClusterResourceOverride operator, and its webhook as a real HTTPS server on loopback."""
