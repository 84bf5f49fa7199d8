"""python -m lab_cloud serve SERVICE | manage SERVICE ARGUMENT... | neutron-schema"""

import importlib
import json
import sys
from pathlib import Path

from . import loopback


def main(action, service=None, *arguments):
    loopback.confine()
    if action == "serve":
        from . import serving

        sys.argv = [service]  # the services parse it
        serving.serve(service, json.loads(Path("etc/ports.json").read_text()))
    elif action == "manage":
        sys.argv = [f"{service}-manage", "--config-file", f"etc/{service.replace('glance', 'glance-api')}.conf"]
        sys.argv += arguments
        sys.exit(importlib.import_module(f"{service}.cmd.manage").main())
    else:  # Neutron's migrations do not run on SQLite
        import sqlalchemy
        from neutron.db.migration.models import head

        head.get_metadata().create_all(sqlalchemy.create_engine("sqlite:///db/neutron.db"))


main(*sys.argv[1:])
