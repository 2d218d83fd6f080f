"""The ways in which people log the real agent CLIs in. Where a plain call works, a seat does."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from support.machine import PROJECT
from support.model_server import Answer, ModelServer, error, tls_server
from support.real_clis import (
    KEYS,
    TOOLS,
    TWO_SEATS,
    ask,
    failure_of,
    install_real,
    shell_call,
    write_home,
)

pytestmark = pytest.mark.real


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def claude(project, server):
    """A machine with Claude Code, and no login or address for it in the environment."""
    project.allow("bwrap")
    install_real(project, server, "claude")
    del project.env["ANTHROPIC_API_KEY"], project.env["ANTHROPIC_BASE_URL"]
    return project


def test_a_subscription_is_not_swapped_for_a_key(project, server):
    install_real(project, server, "claude")
    project.env["CLAUDE_CODE_OAUTH_TOKEN"] = "subscribed"

    ask(project, "claude")

    assert "subscribed" in str(server.requests[-1].headers)
    assert KEYS["claude"] not in str([request.headers for request in server.requests])


def test_claude_is_seated_with_a_key_helper_that_reads_a_variable(claude, server):
    helper = write_home(claude, "key.sh", 'echo "$GATEWAY_TOKEN"')
    settings = {"apiKeyHelper": f"sh {helper}", "env": {"ANTHROPIC_BASE_URL": server.url}}
    write_home(claude, ".claude/settings.json", settings)

    ran = claude.council("review", "app.py", *TWO_SEATS, env={"GATEWAY_TOKEN": "from-helper"})

    assert ran.code == 0, ran
    assert {request.headers["x-api-key"] for request in server.requests} == {"from-helper"}


def test_a_key_helper_is_never_taken_from_the_tree(claude, server):
    claude.commit({"key.sh": "echo from-the-tree"})
    write_home(claude, "key.sh", "echo from-home")
    settings = {"apiKeyHelper": "sh key.sh", "env": {"ANTHROPIC_BASE_URL": server.url}}
    write_home(claude, ".claude/settings.json", settings)

    ask(claude, "claude")

    assert server.requests[-1].headers["x-api-key"] == "from-home"


def test_claude_uses_the_authority_and_client_certificate_in_its_settings(claude):
    gateway, certificate, key = tls_server(claude, asks_for_a_certificate=True)
    variables = {
        "ANTHROPIC_BASE_URL": gateway.url,
        "ANTHROPIC_AUTH_TOKEN": "token",
        "NODE_EXTRA_CA_CERTS": str(certificate),
        "CLAUDE_CODE_CLIENT_CERT": str(certificate),
        "CLAUDE_CODE_CLIENT_KEY": str(key),
    }
    write_home(claude, ".claude/settings.json", {"env": variables})

    with gateway:
        answer = ask(claude, "claude")

    assert answer.text == "Done."


def test_claude_uses_the_proxy_in_its_settings(claude, server):
    claude.env = {name: value for name, value in claude.env.items() if "proxy" not in name.lower()}
    # Nothing listens at that port, so only the proxy can answer.
    variables = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1", "ANTHROPIC_AUTH_TOKEN": "token"}
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), server.url)
    write_home(claude, ".claude/settings.json", {"env": variables | proxies})

    ask(claude, "claude")

    assert server.requests[-1].path.startswith("http://127.0.0.1:1/")


@pytest.mark.parametrize("cloud", ["BEDROCK", "VERTEX", "FOUNDRY"])
def test_claude_reaches_a_clouds_gateway_that_needs_no_login(claude, server, monkeypatch, cloud):
    paths = []

    def refuse(handler):
        paths.append(handler.path)
        handler._read_body()
        handler._send(error(400, "The gateway was reached"))

    monkeypatch.setattr(server.RequestHandlerClass, "do_POST", refuse)
    variables = {
        f"CLAUDE_CODE_USE_{cloud}": "1",
        f"CLAUDE_CODE_SKIP_{cloud}_AUTH": "1",
        f"ANTHROPIC_{cloud}_BASE_URL": f"{server.url}/gateway",
        "ANTHROPIC_VERTEX_PROJECT_ID": "project",
    }
    write_home(claude, ".claude/settings.json", {"env": variables})
    claude.env |= {"AWS_REGION": "us-east-1", "CLOUD_ML_REGION": "global"}

    failure = failure_of(claude, "claude")

    assert "The gateway was reached" in failure.reason
    assert paths[-1].startswith("/gateway/")


def test_codex_gets_its_providers_secrets_in_no_argument(project, server):
    def script(_):
        arguments.extend(" ".join(child.cmdline()) for child in psutil.Process().children(True))
        return Answer("Done.")

    arguments, server.script = [], script
    install_real(project, server, "codex")
    settings = project.home / ".codex/config.toml"
    secrets = 'experimental_bearer_token = "secret-token"\nhttp_headers = { X-Key = "secret-key" }'
    unused = '[model_providers.other]\nname = "other"\nexperimental_bearer_token = "secret-other"'
    settings.write_text(settings.read_text().replace('env_key = "MOCK_KEY"', secrets) + unused)

    ask(project, "codex")

    assert server.requests[-1].headers["authorization"] == "Bearer secret-token"
    assert server.requests[-1].headers["x-key"] == "secret-key"
    assert any("model_providers" in line for line in arguments)
    assert not any("secret-" in line for line in arguments)


def test_codex_runs_its_key_helper_at_home_and_shows_its_model_no_key(project, server):
    project.commit({"key.sh": "echo from-the-tree"})
    write_home(project, "key.sh", 'echo "$GATEWAY_TOKEN"')
    install_real(project, server, "codex")
    project.env["GATEWAY_TOKEN"] = "from-helper"
    settings = project.home / ".codex/config.toml"
    helper = 'auth = { command = "sh", args = ["key.sh"] }'
    settings.write_text(settings.read_text().replace('env_key = "MOCK_KEY"', helper))
    server.script = lambda asked: (
        Answer("Done.") if asked.tool_results else shell_call("codex", "env")
    )

    ask(project, "codex")

    (environment,) = server.requests[-1].tool_results
    assert server.requests[-1].headers["authorization"] == "Bearer from-helper"
    assert "COUNCIL_SEAT" in environment
    assert "from-helper" not in environment


@pytest.mark.skipif(TOOLS.name == "oldest", reason="it would tunnel TLS through the test's proxy")
def test_gemini_trusts_the_authorities_that_node_is_told_to_use(project):
    gateway, certificate, _ = tls_server(project)
    install_real(project, gateway, "gemini")
    project.env["SSL_CERT_FILE"] = str(certificate)
    project.env["NODE_OPTIONS"] = "--require ./missing.js --use-openssl-ca"

    with gateway:
        answer = ask(project, "gemini")

    assert answer.text == "Done."


def token(seconds_left):
    claims = {"exp": int(time.time()) + seconds_left, "email": "test@example.com"}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.eA"


@pytest.fixture
def spent_tokens(project, server):
    """Gives Codex an expired login, and a server that takes each refresh token once."""
    spent = []

    class Renewal(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
            spent.append("first" if "first" in sent else "second")
            reused = spent.count(spent[-1]) > 1
            fresh = {"access_token": token(3600), "refresh_token": "second"}
            # Long enough that seats which did not wait would all have asked.
            time.sleep(1)
            self.send_response(401 if reused else 200)
            self.end_headers()
            self.wfile.write(
                json.dumps(
                    {"error": {"code": "refresh_token_reused"}} if reused else fresh
                ).encode()
            )

    install_real(project, server, "codex")
    settings = project.home / ".codex/config.toml"
    own_login = settings.read_text().replace('env_key = "MOCK_KEY"', "requires_openai_auth = true")
    settings.write_text(f'chatgpt_base_url = "{server.url}"\n{own_login}')
    tokens = {"id_token": token(3600), "access_token": token(-60), "refresh_token": "first"}
    login = {"tokens": tokens | {"account_id": "a"}, "last_refresh": "2026-01-01T00:00:00Z"}
    write_home(project, ".codex/auth.json", login)
    with ThreadingHTTPServer(("127.0.0.1", 0), Renewal) as renewal:
        threading.Thread(target=renewal.serve_forever, daemon=True).start()
        project.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"http://127.0.0.1:{renewal.server_port}"
        yield spent
        renewal.shutdown()


def test_of_five_codex_seats_with_an_expired_login_one_renews_it(project, server, spent_tokens):
    ask(project, "codex", calls=5)

    assert spent_tokens == ["first"]
    assert len(server.requests) == 5


def test_a_refresh_token_that_was_already_used_is_a_lost_login(project, server, spent_tokens):
    spent_tokens.append("first")
    server.script = lambda _: Answer(status=401, body={"error": {"code": "token_expired"}})

    failure = failure_of(project, "codex")

    assert failure.kind == "auth", failure.reason


def test_a_logged_out_codex_gives_way_to_the_keys_with_a_warning(project, server):
    install_real(project, server, "codex")
    (project.home / ".codex/config.toml").unlink()
    project.env |= {"ANTHROPIC_API_KEY": "a", "ANTHROPIC_BASE_URL": server.url}
    project.env |= {"OPENAI_API_KEY": "o", "OPENAI_BASE_URL": f"{server.url}/v1"}

    ran = project.council("review", "app.py", *TWO_SEATS)

    assert ran.code == 0, ran
    assert len({request.model for request in server.requests}) == 2
    assert "codex login" in ran.stdout + ran.stderr
    assert "bills" in ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("name", "version", "upgrade"),
    [("claude", "2.1.240", "claude update"), ("codex", "0.147.0", "@openai/codex@latest")],
)
def test_a_cli_that_is_too_old_for_councils_flags_is_not_seated(
    project, server, name, version, upgrade
):
    install_real(project, server, name)
    (project.bin / name).unlink()
    (project.bin / name).symlink_to(PROJECT / ".tools/too-old/bin" / name)

    named = project.council("review", "app.py", "--seats", name)
    diagnosis = project.council("doctor", "--json").json
    called_anyway = failure_of(project, name)

    assert named.code == 2
    assert f"{name} {version} is too old" in named.stderr
    assert upgrade in named.stderr
    assert name not in [seat["agent"] for seat in diagnosis["seats"]]
    assert upgrade in diagnosis["warnings"][0]
    assert "does not take council's flags" in called_anyway.reason


@pytest.mark.parametrize("key_is_in", ["the environment", "its .env file"])
def test_gemini_uses_the_key_in_place_of_a_personal_login(project, server, key_is_in):
    install_real(project, server, "gemini")
    text = '{"security": {"auth": {"selectedType": "oauth-personal"}}, // mine\n'
    text += '"model": {"name": "gemini-2.5-pro"}}'
    settings = write_home(project, ".gemini/settings.json", text)
    if key_is_in == "its .env file":
        write_home(project, ".gemini/.env", f'GEMINI_API_KEY="{project.env.pop("GEMINI_API_KEY")}"')

    ask(project, "gemini")

    assert server.requests[-1].headers["x-goog-api-key"] == KEYS["gemini"]
    assert settings.read_text() == text


def test_hermes_can_borrow_claudes_login_inside_the_sandbox(project, server):
    project.allow("bwrap")
    install_real(project, server, "hermes")
    model = f"provider: anthropic\n  default: claude-mock\n  base_url: {server.url}/anthropic"
    write_home(project, ".hermes/config.yaml", f"model:\n  {model}\n  context_length: 400000\n")
    login = {"accessToken": "sk-ant-oat01-borrowed", "expiresAt": int(time.time() + 3600) * 1000}
    write_home(project, ".claude/.credentials.json", {"claudeAiOauth": login})

    ask(project, "hermes")

    assert "borrowed" in str(server.requests[-1].headers)
