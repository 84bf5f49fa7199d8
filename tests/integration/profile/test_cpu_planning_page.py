from support.manual import example
from support.running import run_playbook


def test_the_pages_tasks_run_with_no_cluster(tmp_path):
    (tmp_path / "tasks.yml").write_text(example("how-to/plan-cpus.md", "tasks").text)
    (tmp_path / "play.yml").write_text("- {hosts: localhost, gather_facts: false, tasks: [import_tasks: tasks.yml]}")
    played = run_playbook(tmp_path / "play.yml", env={"KUBECONFIG": str(tmp_path / "none")})
    assert (played.code, played.changed) == (0, 0), played.output
    assert "0xf0" in played.output
