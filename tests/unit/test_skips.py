"""CI hands the tests that skip in a newcomer's clone over to a run in which none may."""

import pytest

pytest_plugins = ["pytester"]

SKIP = "if not os.environ.get('HAS_DATA'): pytest.skip('no data', allow_module_level=True)"


def test_a_second_run_takes_exactly_what_skipped_and_fails_if_it_skips_again(pytester, monkeypatch):
    def run(*arguments):
        return pytester.runpytest_inprocess("-p", "support.skips", *arguments)

    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    pytester.makepyfile(
        test_whole=f"import os, pytest\n{SKIP}\ndef test_one(): pass\ndef test_two(): pass",
        test_part="import os, pytest\ndef test_free(): pass\n"
        f"@pytest.mark.parametrize('x', ['a b'])\ndef test_one(x):\n {SKIP}",
    )
    run("--list-skips=skipped").assert_outcomes(passed=1, skipped=2)
    assert run("--refuse-skips", "@skipped").ret != pytest.ExitCode.OK
    assert run("--refuse-skips", "test_part.py").ret == pytest.ExitCode.TESTS_FAILED
    monkeypatch.setenv("HAS_DATA", "1")
    second = run("--refuse-skips", "@skipped")
    assert (second.ret, second.parseoutcomes()) == (pytest.ExitCode.OK, {"passed": 3})
