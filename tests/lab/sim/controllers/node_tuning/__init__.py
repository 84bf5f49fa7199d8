"""The Node Tuning Operator in standalone mode. What it shares with the hosted mode is in tuning/."""
