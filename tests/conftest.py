import os

import pytest
from hypothesis import settings

from support.machine import Machine
from support.model_server import ModelServer
from support.replies import APP

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def machine(tmp_path_factory, monkeypatch):
    """A stranger's machine for every test: no keys, no logins, no agent CLIs, an empty HOME."""
    machine = Machine(tmp_path_factory.mktemp("machine"))
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(machine.repo)
    yield machine
    machine.stop()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def project(machine):
    """A repository with app.py in it, and two scripted agents that approve."""
    machine.commit({"app.py": APP})
    machine.seat_agents()
    return machine


@pytest.fixture
def api(machine, monkeypatch):
    """A scripted model server that every provider is pointed at. Set its `script`."""
    from support.providers import variables_for

    with ModelServer() as server:
        for name, value in variables_for(machine, server.url).items():
            machine.env[name] = value
            monkeypatch.setenv(name, value)
        yield server
