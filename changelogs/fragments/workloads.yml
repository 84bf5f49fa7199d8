---
minor_changes:
  - workload, workload_check - name a ConfigMap, Secret, key, claim, attachment, account or class that a pod needs and
    nobody has, before any write.
  - workload - end the wait early, with the server's reason, when a controller cannot create its pod.
bugfixes:
  - workload - testpmd is ready only with a port for each VF. A pod that runs already is not restarted for this.
  - workload - a complete Job that its TTL removed is not run again, and one that goes between two looks is no timeout.
  - workload - removal hands the Pod Security labels back to OpenShift's label syncer.
  - workload - wait for the internal registry's pull secret before making pods, and keep it in an account's
    ``imagePullSecrets``, which differed on every run.
  - workload - restore a bare pod's image and annotations after an edit by hand, and refuse the update of a paused
    Deployment and a deleted claim that is still in use, which both timed out.
  - workload - in check mode, ``absent`` says whether the namespace goes, as the real run decides it.
  - workload - a corrected StatefulSet replaces the pod that could not start.
