# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode, and then predicts the result without writing.
    support: full
  diff_mode:
    description: Shows what changed, or would change, in diff mode.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

    READ_ONLY = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode.
    details: The module only reads, so it does the same in either mode.
    support: full
  diff_mode:
    description: Shows what changed in diff mode.
    details: The module changes nothing.
    support: N/A
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""
