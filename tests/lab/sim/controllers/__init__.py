"""Every Controller subclass in a module of this folder runs, once for each hosted cluster."""
