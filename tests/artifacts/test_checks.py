"""Where the person's checks run."""

import subprocess
import sys

import anyio
import pytest

from council.core.events import ignore
from council.findings.checks import check_commit
from support.artifacts import add_submodule


def check(project, command, commit="HEAD"):
    commit = project.git("rev-parse", commit)
    (measurement,) = anyio.run(check_commit, [command], project.repo, commit, 60, ignore)
    return measurement


def reviewed_check(project, command, *source, **options):
    return project.council("review", *source, "--check", command, "--json", **options).json[
        "checks"
    ][0]


def test_the_working_tree_is_checked_in_place(project):
    project.commit({".gitignore": "local.ini\n"})
    project.write("local.ini", "ignored")
    project.write("new.py", "x = 1\n")

    assert reviewed_check(project, "cat local.ini")["output"] == "ignored"


def test_staged_changes_are_checked_as_staged_even_in_a_hook(project):
    project.write("app.py", "staged")
    project.git("add", "app.py")
    project.write("app.py", "working")
    hook = {
        "GIT_INDEX_FILE": str(project.repo / ".git/index"),
        "GIT_DIR": str(project.repo / ".git"),
    }

    measured = reviewed_check(project, "cat app.py; git rm -qf app.py", "--staged", env=hook)

    assert measured["output"] == "staged"
    assert project.git("show", ":app.py") == "staged"


def test_a_pull_request_whose_files_cannot_be_had_is_not_said_to_pass(project):
    diff = r"printf -- '--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n'"
    project.program("gh", f'[ "$1 $2 $3" = "pr diff 7" ] && {diff}')

    measured = reviewed_check(project, "true", "--pr", 7)

    assert measured["exit_code"] == 127
    assert "   1 +b" in project.calls()[0]["prompt"]


def test_a_commit_is_checked_as_in_a_fresh_clone(project):
    add_submodule(project)
    project.commit({".gitignore": "lib/\n"})
    project.git("tag", "v1")
    project.write("lib/helper.py", "")

    measured = check(project, "git describe --tags; git status --short; cat vendor/lib.py; ls lib")

    assert measured.output.startswith("v1\nversion = 1\n")
    assert not measured.passed


@pytest.mark.parametrize("place", ["repo/.venv", "home/envs/shop"])
def test_an_editable_install_imports_the_commit_under_test(project, monkeypatch, place):
    project.commit({"src/shop.py": "print('old')\n", ".gitignore": ".venv\n"})
    project.commit({"src/shop.py": "print('new')\n", "src/later.py": ""})
    venv = project.root / place
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "installed.py").touch()
    (packages / "shop.pth").write_text(f"{project.repo}/src\n")
    (venv / "bin/tool").write_text(f"#!{venv}/bin/python\nimport installed, shop, later\n")
    (venv / "bin/tool").chmod(0o755)
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    monkeypatch.setenv("PATH", f"{venv}/bin:{project.bin}")

    for command in ("tool", f"{venv}/bin/tool"):
        output = check(project, command, "HEAD~").output

        assert output.startswith("old\n")
        assert "No module named 'later'" in output


def test_a_workspaces_package_is_the_commits_own(project):
    project.commit({"packages/ui/index.js": "old\n", ".gitignore": "node_modules/\n"})
    project.commit({"packages/ui/index.js": "new\n"})
    project.write("packages/ui/node_modules/left-pad/index.js", "installed\n")
    (project.repo / "node_modules/@shop").mkdir(parents=True)
    (project.repo / "node_modules/@shop/ui").symlink_to("../../packages/ui")
    files = "node_modules/@shop/ui/index.js packages/ui/node_modules/left-pad/index.js"

    measured = check(project, f"cat {files}; git status --short; rm -rf packages", "HEAD~")

    assert measured.output == "old\ninstalled\n"
    assert (project.repo / "packages/ui/node_modules/left-pad/index.js").exists()
