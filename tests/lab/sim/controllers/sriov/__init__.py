"""The SR-IOV network operator."""
