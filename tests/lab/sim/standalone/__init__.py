"""A standalone cluster: what its installer leaves, its cloud provider, and its World."""
