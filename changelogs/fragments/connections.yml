---
major_changes:
  - The least library versions are now kubernetes 37.0.0, urllib3 2.8.0, PyYAML 6.0.3 and websocket-client 1.5.3, and
    they are tested. Those stated before did not work. Install ``requirements.txt`` again after the upgrade.
security_fixes:
  - A kubeconfig's ``as``, ``as-uid``, ``as-groups`` and ``as-user-extra`` are sent. They were ignored, so requests had the
    full rights of the login.
bugfixes:
  - Requests and exec take one route to an API server, which is the ``proxy`` option, else the kubeconfig's ``proxy-url``,
    else ``HTTPS_PROXY``. That variable was ignored with some kubeconfigs, so name a server that must be reached directly
    in ``NO_PROXY``. ``ALL_PROXY`` is not used.
  - The option ``no_proxy`` matches networks, the management kubeconfig's ``proxy-url`` also serves for the guest, exec
    works through an ``https://`` proxy and sends ``proxy_headers``, and a SOCKS proxy is refused with a message.
  - A dry run as a service account no longer carries ``impersonate_groups``, whose rights it was judged with.
  - An answer of 200 that is not the list or the object asked for is an error. It could pass for an empty list, or for a
    write that succeeded.
  - A list goes on when its ``continue`` token expires.
  - workload - characters such as U+1F600, U+0085 and DEL, numbers with an exponent and very long keys are stored as
    given, from a ``definition`` or a JSON file. Infinity and NaN are refused before any write.
