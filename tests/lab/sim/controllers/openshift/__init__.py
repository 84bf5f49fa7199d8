"""What OpenShift's own controllers do to a namespace. They act on those in the knob `openshift_namespaces`."""
