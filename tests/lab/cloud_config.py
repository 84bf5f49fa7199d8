"""The configuration files of the lab's OpenStack services. Paths are relative, so that the databases can be copied."""

import json

from .cloud import hardware

SERVICES = ("keystone", "placement", "glance", "neutron", "nova")
_NEVER = 10**9  # seconds; the records in a copied database are old, and nothing renews them


def database_url(name):
    return f"sqlite:///db/{name}.db?timeout=60"


def _database(name):
    return {"connection": database_url(name), "sqlite_synchronous": False}


def _keystone():
    return {
        "database": _database("keystone"),
        "identity": {"password_hash_rounds": 4},
        "cache": {"enabled": True, "backend": "oslo_cache.dict"},
        "token": {"expiration": 86400},
        "fernet_tokens": {"key_repository": "db/fernet"},
        "fernet_receipts": {"key_repository": "db/fernet"},
        "credential": {"key_repository": "db/credential"},
    }


def _glance(prefix, run):
    return {
        "DEFAULT": {"enabled_backends": "file:file", "enabled_import_methods": "[]"},
        "database": _database("glance"),
        "glance_store": {"default_backend": "file"},
        "file": {"filesystem_store_datadir": run / "state/images"},
        "os_glance_staging_store": {"filesystem_store_datadir": run / "state/staging"},
        "os_glance_tasks_store": {"filesystem_store_datadir": run / "state/tasks"},
        "paste_deploy": {"flavor": "keystone", "config_file": prefix / "etc/glance/glance-api-paste.ini"},
    }


def _neutron(prefix, run, account):
    physical = ",".join(hardware.PHYSICAL_NETWORKS)
    return {
        "DEFAULT": {
            "host": "lab",
            "state_path": run / "state",
            "api_paste_config": prefix / "etc/neutron/api-paste.ini",
            "core_plugin": "ml2",
            "service_plugins": "trunk",
            "rpc_workers": 0,
            "agent_down_time": 2_000_000,
            "global_physnet_mtu": 9000,
            "dhcp_agent_notification": False,
            "notify_nova_on_port_status_changes": False,
            "notify_nova_on_port_data_changes": False,
        },
        "database": _database("neutron"),
        "nova": account,
        "placement": account,
        "ml2": {
            "type_drivers": "flat,vlan,vxlan",
            "project_network_types": "vxlan",
            "mechanism_drivers": "openvswitch,sriovnicswitch",
            "extension_drivers": "port_security",
        },
        "ml2_type_flat": {"flat_networks": physical},
        "ml2_type_vlan": {"network_vlan_ranges": physical},
        "ml2_type_vxlan": {"vni_ranges": "1:100"},
    }


def _nova(prefix, run, account):
    devices = [
        {"vendor_id": hardware.VF_VENDOR, "product_id": product, "physical_network": name}
        for name, product in hardware.VF_PRODUCTS.items()
    ]
    filters = "Compute ComputeCapabilities ImageProperties NUMATopology PciPassthrough AggregateInstanceExtraSpecs"
    return {
        "DEFAULT": {
            "host": "lab",
            "my_ip": "127.0.0.1",
            "state_path": run / "state",
            "compute_driver": "fake.LabDriver",
            "vif_plugging_timeout": 0,
            "vif_plugging_is_fatal": False,
            "periodic_enable": False,
            "report_interval": 3600,
            "service_down_time": _NEVER,
            "rpc_response_timeout": 300,
        },
        "database": _database("nova"),
        "api_database": _database("nova_api"),
        "wsgi": {"api_paste_config": prefix / "etc/nova/api-paste.ini"},
        "placement": account,
        "neutron": {**account, "http_retries": 5},
        "pci": {"device_spec": json.dumps(devices)},
        "api": {"response_validation": "ignore"},  # by default it only logs, at a tenth of Nova's time
        "vnc": {"enabled": False},
        "scheduler": {"max_attempts": len(hardware.HOSTS)},
        "filter_scheduler": {"enabled_filters": ",".join(f"{name}Filter" for name in filters.split())},
    }


def credentials(keystone, user, project, password):
    domains = {"user_domain_id": "default", "project_domain_id": "default"}
    return {"auth_url": f"{keystone}/v3", "username": user, "password": password, "project_name": project, **domains}


def write(run, prefix, ports, password):
    keystone = f"http://127.0.0.1:{ports['keystone']}"
    account = {"auth_type": "password", **credentials(keystone, "admin", "admin", password)}
    common = {
        "DEFAULT": {"transport_url": "fake:/", "use_stderr": True, "log_options": False},
        "oslo_concurrency": {"lock_path": run / "state"},
        "oslo_messaging_notifications": {"driver": "noop"},
        "keystone_authtoken": {**account, "www_authenticate_uri": keystone, "interface": "public"},
    }
    files = {
        "keystone": _keystone(),
        "placement": {"placement_database": _database("placement")},
        "glance-api": _glance(prefix, run),
        "neutron": _neutron(prefix, run, account),
        "nova": _nova(prefix, run, account),
    }
    for folder in ("etc", "db", "state/instances"):
        (run / folder).mkdir(parents=True, exist_ok=True)
    (run / "etc/ports.json").write_text(json.dumps(ports))
    (run / "etc/api-paste.ini").write_text((prefix / "etc/nova/api-paste.ini").read_text())
    for name, own in files.items():
        lines = []
        for section in {**common, **own}:
            values = {**common.get(section, {}), **own.get(section, {})}
            lines += [f"[{section}]", *(f"{key} = {value}" for key, value in values.items())]
        (run / f"etc/{name}.conf").write_text("\n".join(lines) + "\n")
