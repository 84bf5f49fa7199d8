---
argument_specs:
  main:
    short_description: Save a cluster and its cloud as a site file
    description:
      - Reads a cluster and its cloud, writes nothing there, saves them as a site file, and prints what the file leaves out.
    version_added: 1.1.0
    author: The cnf.tuning maintainers
    options:
      site_import_cluster:
        description: The cluster's C(name), and optionally C(platform), C(namespace), C(kubeconfig) and C(context). The default is C(cnf_cluster).
        type: dict
      site_import_openstack:
        description: The project's C(cloud), and optionally C(admin_cloud). The default is C(cnf_openstack).
        type: dict
      site_import_file:
        description: The file to write. The default is C(cnf_site_file), and one of the two is required.
        type: str
      site_import_overwrite:
        description: Whether to replace a file that exists and differs.
        type: bool
        default: false
