# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..modules import cfs_quota_check
from ..plugin_utils._in_process import InProcessAction


class ActionModule(InProcessAction):
    options = cfs_quota_check.OPTIONS
    work = cfs_quota_check.audit
