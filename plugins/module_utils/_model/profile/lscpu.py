"""Reads a topology from the output of `lscpu -p` or `lscpu -e`."""

from __future__ import annotations

import csv
import re

from ..._core.cpuset import MAX_CPUS
from ..._core.documents import check_size
from ..._core.problems import ValidationError, invalid
from .topology import Cpu, Topology

_INVISIBLE = re.compile(r"\ufeff|\x1b\[[0-9;]*m")  # a byte-order mark, and a terminal's colours
_REMEDIATION = "Give the whole output of 'lscpu -p' or 'lscpu -e' as text, for example with lookup('file', ...)"


def topology_from_lscpu(text: str, where: str = "topology") -> Topology:
    """Columns are found by the header, in any order. Raises Refused."""
    check_size(text, where)
    try:
        return Topology(_with_unique_cores(_read_cpus(text)))
    except (ValueError, csv.Error) as error:
        raise ValidationError([invalid(where, None, str(error), _REMEDIATION)]) from None


def _read_cpus(text: str) -> list[Cpu]:
    header: list[str] = []
    delimiter = ""
    cpus: dict[int, Cpu] = {}
    for number, line in enumerate(map(str.strip, _INVISIBLE.sub("", text).splitlines()), 1):
        if not cpus and "cpu" in line.lower():
            mark = next((mark for mark in ",;" if mark in line), "")
            names = [name.lstrip("# ") for name in _cells(line.lstrip("#").lower(), mark)]
            if "cpu" in names and {"core", "socket", "node"} & set(names):
                header, delimiter = names, mark
                continue
        if not header or not line.strip(",;") or line.split()[0] == "#":
            continue
        cells = _cells(line, delimiter)
        if set(cells) <= {"-", ""}:
            continue
        cpu = _read_cpu(header, cells, f"line {number} ('{line[:40]}')")
        if cpus.setdefault(cpu.cpu, cpu) is not cpu:
            raise ValueError(f"line {number} lists CPU {cpu.cpu} a second time")
    if not header:
        raise ValueError("has no header line that names the columns, such as '# CPU,Core,Socket,Node'")
    if not any(cpu.online for cpu in cpus.values()):
        raise ValueError("has no row with the number of an online CPU")
    return sorted(cpus.values())


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter else line.split()
    return [cell.strip() for cell in cells]


def _read_cpu(header: list[str], cells: list[str], line: str) -> Cpu:
    row = dict(zip(header, cells))
    if "core" not in header:
        raise ValueError("has no Core column, so threads cannot be told from cores")
    online = row.get("online", "yes").lower() not in ("no", "n")
    place: dict[str, int] = {}
    for column in Cpu._fields[:4]:
        cell = row.get(column, "")
        if re.fullmatch(r"[0-9]{1,9}", cell):
            place[column] = int(cell)
        elif cell not in ("", "-") or column == "cpu" or (online and column in header and column not in row):
            raise ValueError(f"{line} has no number in the {column.upper()} column")
    if place["cpu"] >= MAX_CPUS:
        raise ValueError(f"{line} is past the highest supported CPU number, {MAX_CPUS - 1}")
    if not online or "core" not in place:
        return Cpu(place["cpu"], -1, -1, -1, online=False)
    # A kernel without NUMA leaves the node empty, and some arm64 machines the socket.
    return Cpu(place["cpu"], place["core"], place.get("socket", 0), place.get("node", 0))


def _with_unique_cores(cpus: list[Cpu]) -> tuple[Cpu, ...]:
    """`lscpu -y` gives the kernel's core ids, which start again in each socket. Their order is kept."""
    places = sorted({(cpu.socket, cpu.core, cpu.node) for cpu in cpus if cpu.online})
    if len(places) == len({core for _socket, core, _node in places}):
        return tuple(cpus)
    number = {place: index for index, place in enumerate(places)}
    return tuple(cpu._replace(core=number.get((cpu.socket, cpu.core, cpu.node), -1)) for cpu in cpus)
