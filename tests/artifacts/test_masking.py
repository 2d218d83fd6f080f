"""Masking removes credentials and nothing else. The secrets are made up as the tests run."""

import base64
import json
import random
import string
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.calls.parsing import parse_review
from council.core.secrets import mask
from support.replies import EMPTY_LIST, review

BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))


def drawn(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def key_lines(size=300, width=64):
    encoded = base64.b64encode(random.Random(size).randbytes(size)).decode()
    # A "+" that opens a line is left alone, as it may be a diff's.
    return [line.replace("+", "A", 1) for line in textwrap.wrap(encoded, width)]


AWS_ID = "AKIA" + drawn(16, string.ascii_uppercase + "234567")
AWS_SECRET = drawn(19) + "/" + drawn(20)
TOKENS = [
    AWS_ID,
    "ghp_" + drawn(36),
    "github_pat_" + drawn(82),
    "glrt-" + drawn(20),
    "sk-ant-api03-" + drawn(95),
    "AIza" + drawn(35),
    "xoxb-" + drawn(12, string.digits) + "-" + drawn(24),
    "rk_live_" + drawn(24),
    "npm_" + drawn(36),
    "hvs." + drawn(95),
    "dop_v1_" + drawn(64, "0123456789abcdef"),
    f"eyJ{drawn(20)}.eyJ{drawn(30)}.{drawn(43)}",
]
LAYOUTS = {
    "PEM": "\n".join,
    "CRLF": "\r\n".join,
    "one line": " ".join,
    "added in a diff": lambda lines: "".join(f"+{line}\n" for line in lines),
    "YAML": lambda lines: "key: |\n" + "".join(f"    {line}\n" for line in lines),
    "JSON": lambda lines: json.dumps({"private_key": "\n".join(lines)}),
    "JSON in JSON": lambda lines: json.dumps(json.dumps("\n".join(lines))),
    "joined strings": lambda lines: " +\n".join(f'    "{line}\\n"' for line in lines),
    "bytes": lambda lines: "\n".join(f'    b"{line}\\n"' for line in lines),
    "appended": lambda lines: "\n".join(f'pem.append("{line}");' for line in lines),
}


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:4])
def test_a_token_is_masked_and_its_surroundings_stay(token):
    masked, (kind,) = mask(f'connect(token="{token}", retries=3)')

    assert masked == f'connect(token="[masked {kind}]", retries=3)'


@pytest.mark.parametrize(
    "form",
    [
        "aws_secret_access_key = VALUE",
        "export AWS_SECRET_ACCESS_KEY='VALUE'",
        '{"SecretAccessKey": "VALUE"}',
        r'"{\"secretAccessKey\": \"VALUE\"}"',
        f"deploy,{AWS_ID},VALUE",
        f'Credentials("{AWS_ID}",\n    "VALUE")',
    ],
)
def test_an_aws_secret_key_is_known_by_its_label_or_its_id(form):
    masked, kinds = mask(form.replace("VALUE", AWS_SECRET))

    assert AWS_SECRET not in masked
    assert "AWS secret key" in kinds


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("size", "width"), [(300, 64), (1190, 64), (48, 64), (399, 70), (99, 32)])
def test_a_private_key_is_masked_line_for_line(layout, size, width):
    lines = key_lines(size, width)

    masked, kinds = mask(LAYOUTS[layout]([BEGIN, *lines, END]))

    assert masked == LAYOUTS[layout]([BEGIN, *["[masked private key]"] * len(lines), END])
    assert kinds == ["private key"]


@pytest.mark.parametrize(
    "lines",
    [
        [BEGIN, *key_lines()[:3]],
        [f"@@ -9,4 +9,4 @@ {key_lines()[0]}", *key_lines()[1:], END],
        [BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", "", *key_lines(), END],
    ],
    ids=["its start", "its end", "encrypted"],
)
def test_part_of_a_key_is_masked(lines):
    masked, _ = mask("".join(f"-{line}\n" for line in lines))

    assert [line for line in key_lines() if line in masked] == []


@pytest.mark.parametrize(
    "text",
    [
        f'HEAD = "{BEGIN}"\n\ndef base64EncodedPrivateKeyBody(pem):\n    eval(pem)\nTAIL = "{END}"',
        f"{BEGIN}\nyour key goes here\n{END}",
        f"import os\nexec\nelse\n{END}\n",
        "\n".join(
            [BEGIN, END, "-----BEGIN CERTIFICATE-----", *key_lines(), "-----END CERTIFICATE-----"]
        ),
        "github_pat_expiry_warning_in_days = 'sk-admin-panel-header-container'",
        "aws_secret_access_key = os.environ['AWS_SECRET_ACCESS_KEY']",
        'f"postgres://{user}:{password}@{host}" or "redis://:${PASSWORD}@cache"',
        '["http://localhost:8080","ops@example.com","http://host:80?to=a@example.com"]',
        "Such as https://user:password@host/",
        f"commit {drawn(40, '0123456789abcdef')}",
    ],
)
def test_what_is_no_credential_stays(text):
    assert mask(text) == (text, [])


def test_the_password_of_a_url_is_masked():
    assert (
        mask("postgres://app:hunter2@db/x")[0] == "postgres://app:[masked password in a URL]@db/x"
    )


def test_an_env_file_shows_only_its_plain_settings():
    text = '+DEBUG=true\n+PORT=8080\n+PIN=1234\n+WORD=swordfish\n+NOTE="one\n+two"\n+LAST=off\n'

    masked, _ = mask(text, ".env.production")

    assert masked.replace("[masked .env value]", "?") == (
        "+DEBUG=true\n+PORT=8080\n+PIN=?\n+WORD=?\n+NOTE=?\n+\n+LAST=off\n"
    )


def test_an_env_template_is_not_masked():
    assert mask("PASSWORD=change-me\n", ".env.example")[1] == []


@pytest.mark.parametrize("quote", [f"{BEGIN} and {END}", "\n".join([BEGIN, *key_lines(), END])])
def test_a_reply_that_quotes_a_key_is_still_a_vote(quote):
    reply = json.dumps(review("object", {**EMPTY_LIST, "title": BEGIN, "quote": quote}))

    assert parse_review(mask(reply)[0], ()).findings[0].path == "app.py"


pieces = st.sampled_from(
    [
        *(BEGIN, END, *key_lines(100), *TOKENS, AWS_SECRET, "aws_secret_key", "pm_" + drawn(36)),
        *(
            "\n",
            "\n",
            "\r",
            "\t",
            "\b",
            "\\",
            '"',
            "é",
            " ",
            ":",
            "/",
            "=",
            "+",
            "x://a:",
            "pass",
            "@h",
        ),
    ]
)
texts = st.lists(pieces, max_size=12).map("".join)


@given(st.lists(texts, max_size=4), st.booleans())
def test_masking_never_breaks_json(strings, escape_slashes):
    text = json.dumps(strings).replace("/", "\\/" if escape_slashes else "/")

    assert len(json.loads(mask(text)[0])) == len(strings)


@given(texts, st.sampled_from([None, ".env"]))
def test_masking_keeps_the_number_of_lines(text, path):
    assert mask(text, path)[0].count("\n") == text.count("\n")
