"""A pytest plugin with which one run takes over the tests that another skipped, so that none is skipped everywhere."""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--list-skips", type=Path, help="write what skipped to this file, for `pytest @FILE`")
    parser.addoption("--refuse-skips", action="store_true", help="fail if anything skips")


def pytest_sessionfinish(session):
    options, terminal = session.config.option, session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = [report.nodeid for report in terminal.stats.get("skipped", [])]  # a test, or a whole file
    if options.list_skips:
        options.list_skips.write_text("".join(f"{name}\n" for name in skipped))
    if options.refuse_skips and skipped:
        terminal.write_line(f"\nThese may not skip here: {', '.join(skipped)}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
