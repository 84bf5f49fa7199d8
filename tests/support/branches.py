"""Merges slipcover's files, prints the branch coverage of plugins/, and in CI fails below a floor.

python -m support.branches tests/output/coverage/*.json
"""

import json
import os
import sys
from functools import reduce
from pathlib import Path

from slipcover import merge_coverage

FLOOR = 90.5
_SHOWN = 10


def branches(paths):
    """By file, how many branches were taken and which were not."""
    # The merge also joins a file's two names, in plugins/ and behind the link in .venv, so the first is merged too.
    documents = [json.loads(Path(path).read_text()) for path in (paths[0], *paths)]
    files = reduce(merge_coverage, documents)["files"]
    return {name: (len(file["executed_branches"]), file["missing_branches"]) for name, file in files.items()}


def main(paths):
    files = branches(paths)
    taken = sum(count for count, _missed in files.values())
    total = taken + sum(len(missed) for _count, missed in files.values())
    print("Files with the most branches that no test takes:")
    for name, (count, missed) in sorted(files.items(), key=lambda item: (-len(item[1][1]), item[0]))[:_SHOWN]:
        print(f"{len(missed):5} of {count + len(missed):3}  {name}")
    percent = 100 * taken / total
    print(f"Branch coverage of plugins/: {percent:.1f}% ({taken} of {total})")
    print("Only pytest's own processes count: not ansible-playbook, and not the modules that it starts.")
    # Elsewhere a test may skip for want of something, and the figure is then lower.
    if os.environ.get("CI") == "true" and percent < FLOOR:
        sys.exit(f"That is below the floor of {FLOOR}%. Test the branches that the change adds.")


if __name__ == "__main__":
    main(sys.argv[1:])
