"""Real inference with a very small model. Its words are nonsense; their form is what is tested."""

import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request

import psutil
import pytest

from support.machine import DOWNLOAD_SETTINGS, PROJECT, finish, wait_until

pytestmark = [pytest.mark.real, pytest.mark.timeout(900)]
SMALL_MODEL = PROJECT / ".tools/models/SmolLM2-135M-Instruct"
DOWNLOAD = """
import sys, huggingface_hub as hub
hub.hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", sys.argv[1], local_dir=sys.argv[2])
"""
FLAGS = ("review", "app.py", "--json", "--perspectives", "contrarian,outsider")


@pytest.fixture
def small_model(project):
    """The agent for a folder that holds the model, which is downloaded once."""
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        if not (SMALL_MODEL / name).exists():
            hub = [sys.executable, "-c", DOWNLOAD, name, SMALL_MODEL]
            subprocess.run(hub, env=project.env | DOWNLOAD_SETTINGS, check=True)
    return f"local:{SMALL_MODEL}"


def test_a_model_is_downloaded_and_one_that_cannot_chat_is_refused(project):
    encoder = "local:sentence-transformers/all-MiniLM-L6-v2"

    ran = project.council(*FLAGS, "--seats", encoder, env=DOWNLOAD_SETTINGS)

    assert ran.code == 2
    assert "from Hugging Face, once: 0.09 GB" in ran.stderr
    assert "GGUF" in ran.stderr
    assert list(project.home.rglob("model.safetensors"))


def test_an_interrupted_conversion_then_a_whole_council_then_its_gguf(project, small_model):
    process = project.start(*FLAGS, "--seats", small_model, "--chair", small_model, "--rounds", 2)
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
    assert result["tally"]["missing"] == 0
    assert result["rounds"] == 2
    assert not result["advisory"]
    assert result["summary"]
    assert result["usage"]["cached_tokens"] > 0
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
