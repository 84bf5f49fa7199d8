"""The Machine Config Operator of a standalone cluster."""
