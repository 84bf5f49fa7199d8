# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  _input:
    description: A CPU list such as V(0-1,8), a number, or a list of those. CPU numbers go up to 8191.
    type: raw
    required: true
"""

    OTHERS = r"""
options:
  _others:
    description: Any number of further CPU lists, each in the same form as the input.
    type: raw
"""
