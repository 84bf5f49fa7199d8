import re
import textwrap

from support.needs import CHECKOUT
from support.running import run_playbook


def test_the_pages_examples_run_and_print_what_it_shows(tmp_path):
    page = (CHECKOUT / "docs/cpu-planning.md").read_text()
    tasks = textwrap.indent("\n".join(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)), "    ")
    (tmp_path / "play.yml").write_text(f"- hosts: localhost\n  gather_facts: false\n  tasks:\n{tasks}")
    played = run_playbook(tmp_path / "play.yml", env={"KUBECONFIG": str(tmp_path / "none")})
    assert (played.code, played.changed) == (0, 0), played.output
    (shown,) = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    assert all(line in played.output for line in [*shown.splitlines(), "0xf0"]), played.output
