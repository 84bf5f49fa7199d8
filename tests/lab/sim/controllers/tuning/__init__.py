"""The Node Tuning Operator, and TuneD on the nodes."""
