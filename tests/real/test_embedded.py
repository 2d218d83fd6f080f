"""Real inference with a very small model. Its words are nonsense; their form is what is tested."""

import signal
import time
import urllib.error
import urllib.request

import psutil
import pytest

from support.machine import DOWNLOAD_SETTINGS, PROJECT, finish, wait_until

pytestmark = [pytest.mark.real, pytest.mark.timeout(900)]
MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
FLAGS = ("review", "app.py", "--json", "--perspectives", "contrarian,outsider")


def test_an_interrupted_conversion_then_a_whole_council_then_its_gguf(project):
    project.env |= {**DOWNLOAD_SETTINGS, "HF_HOME": str(PROJECT / ".tools/models")}
    process = project.start(*FLAGS, "--seats", MODEL, "--rounds", 2)
    next(line for line in process.stderr if line.startswith(b"Converting"))
    process.send_signal(signal.SIGKILL)
    finish(process)

    process = project.start("resume")
    next(line for line in process.stderr if b"working" in line)
    time.sleep(0.3)  # Into the reading of the prompt, when llama.cpp is at its busiest.
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130

    process = project.start("resume", "--json")
    listening = wait_until(
        lambda: [c for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"],
        seconds=300,
    )
    for host, port in (connection.laddr for connection in listening):
        assert host == "127.0.0.1"
        wait_until(lambda port=port: status_of(f"http://127.0.0.1:{port}/completion") == 401)
    result = finish(process).json
    assert (result["tally"]["missing"], result["rounds"], result["advisory"]) == (0, 2, False)
    assert result["summary"] and result["usage"]["cached_tokens"] > 0
    assert all(finding["evidence"] == "quoted" for finding in result["findings"])

    (converted,) = project.home.rglob("*.gguf")
    again = project.council(
        *FLAGS, "--seats", f"local:{converted}", "--rounds", 1, "--chair", "none"
    )
    assert again.json["tally"]["missing"] == 0


def status_of(url):
    try:
        return urllib.request.urlopen(url, data=b'{"prompt": "Hi", "n_predict": 1}').status
    except urllib.error.HTTPError as refusal:
        return refusal.code
