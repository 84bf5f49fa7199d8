"""Asks Nova's own code what it makes of flavors. Runs in the lab's OpenStack environment: JSON in, JSON out."""

import json
import sys

from lab.cloud.loopback import confine


def host(objects, threads):
    """One NUMA cell, with room for any cell that the test makes."""
    pages = [objects.NUMAPagesTopology(size_kb=kib, total=2**27 // kib, used=0) for kib in (4, 2048, 1048576)]
    cell = objects.NUMACell(
        id=0,
        socket=0,
        pcpuset=set(range(32)),
        cpuset=set(range(32, 64)),
        siblings=[set(range(cpu, cpu + threads)) for cpu in range(0, 32, threads)],
        pinned_cpus=set(),
        cpu_usage=0,
        memory=3 * 2**17,
        memory_usage=0,
        mempages=pages,
    )
    return objects.NUMATopology(cells=[cell])


def main():
    confine()
    from nova import exception, objects

    objects.register_all()
    from nova.api.validation.extra_specs import validators
    from nova.virt import hardware

    image, hosts = objects.ImageMeta.from_dict({}), [host(objects, 2), host(objects, 1)]

    def fits(numa, machine):
        """Cell by cell: with several at once, Nova's cache of fits can take one cell's result for another's."""
        for index, cell in enumerate(numa.cells):
            emulator = None if index else numa.emulator_threads_policy
            alone = objects.InstanceNUMATopology(cells=[cell.obj_clone()], emulator_threads_policy=emulator)
            if not hardware.numa_fit_instance_to_host(machine, alone, provider_mapping={}):
                return False
        return True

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
        if numa and not any(fits(numa, machine) for machine in hosts):
            return {"refusal": "NoValidHost"}
        return {"shape": [shape.sockets, shape.cores, shape.threads], "cells": cells}

    json.dump([judge(flavor) for flavor in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    main()
