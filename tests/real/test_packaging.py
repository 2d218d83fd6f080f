"""council as others install it."""

import subprocess
import sys

import pytest

from support.machine import DOWNLOAD_SETTINGS, PROJECT

pytestmark = [pytest.mark.real, pytest.mark.timeout(900)]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_outside_the_checkout_runs_a_council(project, source):
    def run(*argv):
        subprocess.run(argv, check=True, env={**project.env, **DOWNLOAD_SETTINGS}, cwd=project.root)

    package = f"git+file://{PROJECT}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", PROJECT)
        (package,) = project.root.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", "--no-compile", package)
    project.program("council", f'exec {project.root}/venv/bin/council "$@"')
    ran = project.council("review", "app.py", "--format", "html")
    assert ran.code == 0 and "<h1>APPROVE" in ran.stdout
    assert project.council("install", "codex").stdout.count("Installed") == 3
    project.config.write_text("")
    assert "[local]" in project.council("review", "app.py").stderr
