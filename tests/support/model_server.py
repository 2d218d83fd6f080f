"""A scripted model on loopback that speaks the providers' protocols, streaming or not.

with ModelServer(lambda request: Answer("Hello")) as server:
    ...  # OpenAI clients want f"{server.url}/v1"; Anthropic's and Gemini's want server.url
server.requests
"""

import json
import re
import ssl
import subprocess
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

from support.wire import bedrock, chat, gemini, messages, responses

_PROTOCOLS = {
    "chat": (r"/chat/completions$", chat),
    "responses": (r"/responses$", responses),
    "messages": (r"/messages$|/models/(?P<model>[^:]+):(streamR|r)awPredict$", messages),
    "bedrock": (r"/model/(?P<model>[^/]+)/converse(-stream)?$", bedrock),
    "gemini": (r"/models/(?P<model>[^:]+):(streamG|g)enerateContent$", gemini),
}
ACCESS_TOKEN = "token-from-the-scripted-server"
OTHER_FILE = {"other.py": "a_name_that_only_a_look_up_shows = 1\n"}
_STAGES = {"blind review": "review", "cross-examination": "cross", "chair": "chair"}
_GOOD_REPLIES = {
    "review": {"vote": "approve", "summary": "Nothing must change.", "findings": []},
    "cross": {"vote": "approve", "stances": []},
    "chair": {"summary": "The seats have spoken.", "decisions": []},
}


@dataclass(frozen=True)
class Request:
    protocol: str
    """chat, responses, messages, gemini or bedrock."""
    path: str
    headers: dict[str, str]
    """The names are in lower case."""
    model: str
    body: dict
    stream: bool
    text: str
    """All of the prompt's text, the system prompt first."""
    tools: list[str]
    tool_results: list[str]

    @property
    def stage(self):
        """review, cross or chair; None for a request that is no council's."""
        headings = re.findall(rf"# Your task: ({'|'.join(_STAGES)})", self.text)
        return _STAGES[headings[-1]] if headings else None


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict | str
    """A string is the input of a free-form tool, which only Responses has."""
    namespace: str | None = None
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:12]}")


@dataclass(frozen=True)
class Tokens:
    """`input` includes `cached` and `cache_written`. `cost` is OpenRouter's figure."""

    input: int
    output: int
    cached: int = 0
    cache_written: int = 0
    cost: float | None = None


@dataclass(frozen=True)
class Answer:
    """Text, a tool call, or with `body` any HTTP response at all."""

    text: str = ""
    tool: ToolCall | None = None
    finish: str = "stop"
    """stop, cut off or refusal."""
    usage: Tokens | None = None
    """By default, a token for every four characters."""
    delay: float = 0
    """Seconds before the response begins. Closing the server ends any wait."""
    pause: float = 0
    """Seconds between a stream's first event and the rest; added to `delay` when not streaming."""
    events: int | None = None
    """Send only this many of a stream's events. The stream then ends, after `hang` seconds."""
    hang: float = 0
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: dict | str | bytes | None = None


def error(status, message, *, kind="api_error", headers=None):
    """An HTTP error, in a shape that every provider's client can read."""
    detail = {"type": kind, "code": status, "status": kind, "message": message}
    return Answer(status=status, headers=headers or {}, body={"type": "error", "error": detail})


def reply(fields, **options):
    """A seat's reply: prose, then its JSON object."""
    return Answer(f"My reasons.\n```json\n{json.dumps(fields)}\n```", **options)


def good_council(request):
    """The script of a well-behaved council in which every seat approves."""
    return reply(_GOOD_REPLIES[request.stage]) if request.stage else Answer("Done.")


def looks_once(request):
    """A council whose seats ask for other.py, and approve once they have been shown it."""
    if request.stage == "review" and OTHER_FILE["other.py"].strip() not in request.text:
        return reply({"look": [{"path": "other.py"}]})
    return good_council(request)


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script=good_council):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def tls_server(machine, asks_for_a_certificate=False):
    """A server whose certificate is its own authority; that certificate's file, and its key's."""
    machine.allow("openssl")
    key, certificate = machine.home / "key.pem", machine.home / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(certificate, key)
    tls.verify_mode = ssl.CERT_REQUIRED if asks_for_a_certificate else ssl.CERT_NONE
    server = ModelServer()
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    return server, certificate, key


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # A client that gives up is part of many tests.
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(error(404, f"nothing is served at {self.path}"))

    def do_CONNECT(self):
        """As a proxy it tunnels only to itself, for the old CLIs that ignore NO_PROXY."""
        is_itself = self.server.url.endswith(f"//{self.path}")
        self.send_response(200 if is_itself else 501)
        self.end_headers()
        self.close_connection = not is_itself

    def do_POST(self):
        raw = self._read_body()
        if self.path == "/token":  # Where Google's libraries exchange a service account's key.
            return self._send(Answer(body={"access_token": ACCESS_TOKEN, "expires_in": 3600}))
        for protocol, (pattern, wire) in _PROTOCOLS.items():
            if found := re.search(pattern, self.path.partition("?")[0]):
                body = json.loads(raw)
                prompt, tools, tool_results = wire.read(body)
                request = Request(
                    protocol=protocol,
                    path=self.path,
                    headers={name.lower(): value for name, value in self.headers.items()},
                    model=found.groupdict().get("model") or body["model"],
                    body=body,
                    stream=bool(body.get("stream")) or bool(re.search("[:-]stream", self.path)),
                    text="\n".join(prompt),
                    tools=tools,
                    tool_results=tool_results,
                )
                return self._answer(request, wire)
        return self.do_GET()

    def _read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _answer(self, request, wire):
        self.server.requests.append(request)
        answer = self.server.script(request)
        if not answer.usage:
            answer = replace(answer, usage=Tokens(len(request.text) // 4, len(answer.text) // 4))
        self.server.closing.wait(answer.delay + (0 if request.stream else answer.pause))
        if answer.body is not None:
            self._send(answer)
        elif request.stream:
            self._stream(answer, wire, request.model)
        else:
            self._send(replace(answer, body=wire.whole(answer, request.model)))

    def _send(self, answer):
        body = json.dumps(answer.body) if isinstance(answer.body, dict) else answer.body
        body = body.encode() if isinstance(body, str) else body
        self._begin(answer, {"Content-Type": "application/json", "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _stream(self, answer, wire, model):
        kind = getattr(wire, "STREAM_TYPE", "text/event-stream")
        self._begin(answer, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        for number, event in enumerate(islice(wire.events(answer, model), answer.events)):
            chunk = getattr(wire, "frame", _server_sent)(*event)
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            if number == 0:
                self.server.closing.wait(answer.pause)
        self.server.closing.wait(answer.hang)
        self.wfile.write(b"0\r\n\r\n")

    def _begin(self, answer, headers):
        self.send_response(answer.status)
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()


def _server_sent(name, data):
    event = f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
    return (f"event: {name}\n{event}" if name else event).encode()
