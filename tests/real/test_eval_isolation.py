"""What a real CLI can read in `eval`."""

import pytest

from support.model_server import ModelServer, good_council
from support.real_clis import TWO_SEATS, install_real, shell_call
from support.replies import APP

pytestmark = pytest.mark.real


@pytest.mark.parametrize("has_programs", [False, True])
def test_in_eval_a_clis_shell_cannot_reach_the_fix(project, has_programs):
    project.allow("bwrap")
    project.commit({"src/app.py": APP})
    fixed = APP.replace("len(numbers)", "max(len(numbers), 1)")
    project.commit({"src/app.py": fixed, "docs/news.md": "No crash now\n"}, "Fix the crash")
    if has_programs:
        project.env["PATH"] += f":{project.repo}/.venv/bin"
    stores = project.home / ".local/share/council/eval"
    command = (
        f"cat src/app.py {project.repo}/docs/news.md; git log; git -C {project.repo} log; "
        f"git -C {stores}/* cat-file --batch-all-objects --batch"
    )

    def script(request):
        return good_council(request) if request.tool_results else shell_call("codex", command)

    with ModelServer(script) as server:
        install_real(project, server, "codex")
        project.council("eval", "--rounds", 1, *TWO_SEATS)

    results = "\n".join(result for request in server.requests for result in request.tool_results)
    assert "def average" in results
    assert "crash" not in results
