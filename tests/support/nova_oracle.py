"""Asks Nova's own code what it makes of flavors. Runs in the lab's OpenStack environment: JSON in, JSON out."""

import json
import sys

from lab.cloud.loopback import confine


def host(objects, threads):
    """Four NUMA cells, with room for any flavor that the test makes."""
    cells = []
    for node in range(4):
        pinned = range(node * 64, node * 64 + 56)
        pages = [objects.NUMAPagesTopology(size_kb=kib, total=2**27 // kib, used=0) for kib in (4, 2048, 1048576)]
        cells.append(
            objects.NUMACell(
                id=node,
                cpuset=set(range(1000 + node * 64, 1064 + node * 64)),
                pcpuset=set(pinned),
                memory=3 * 2**17,
                cpu_usage=0,
                memory_usage=0,
                pinned_cpus=set(),
                mempages=pages,
                siblings=[set(range(cpu, cpu + threads)) for cpu in pinned[::threads]],
                socket=node,
            )
        )
    return objects.NUMATopology(cells=cells)


def main():
    confine()
    from nova import exception, objects

    objects.register_all()
    from nova.api.validation.extra_specs import validators
    from nova.virt import hardware

    image, hosts = objects.ImageMeta.from_dict({}), [host(objects, 2), host(objects, 1)]

    def judge(given):
        flavor = objects.Flavor(
            name="f", vcpus=given["vcpus"], memory_mb=given["ram"], extra_specs=given["extra_specs"]
        )
        try:
            for key, value in given["extra_specs"].items():
                validators.validate(key, value)
            numa = hardware.numa_get_constraints(flavor, image)
            shape = hardware.get_best_cpu_topology(flavor, image)
        except exception.NovaException as error:
            return {"refusal": type(error).__name__}
        cells = [[sorted(cell.total_cpus), cell.memory] for cell in numa.cells] if numa else None
        if numa and not any(hardware.numa_fit_instance_to_host(each, numa, provider_mapping={}) for each in hosts):
            return {"refusal": "NoValidHost"}
        return {"shape": [shape.sockets, shape.cores, shape.threads], "cells": cells}

    json.dump([judge(flavor) for flavor in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    main()
