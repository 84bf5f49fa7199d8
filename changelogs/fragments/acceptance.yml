---
minor_changes:
  - accept_cnf.yml, with the role and module ``acceptance``, runs the tests of ``cnf_acceptance``. They measure latency with
    oslat or cyclictest, and forwarding with testpmd.
  - site_report - ``playbook=accept`` and ``acceptance`` give a report with a histogram for each node and the rate and loss of each
    pair. With ``cnf_acceptance_baseline`` it shows the change since an earlier report.
