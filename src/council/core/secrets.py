"""Masking credentials. Lines keep their numbers, and the mask says what was there."""

import re
from pathlib import PurePosixPath

_TOKENS = {
    "AWS access key": r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    "GitLab token": r"glpat-[\w-]{20,}",
    "API key": r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    "Google API key": r"AIza[\w-]{35,}",
    "Slack token": r"xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    "Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "PyPI token": r"pypi-AgE[\w-]{40,}",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "JSON web token": r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,}",
}
_TOKEN = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(f'({form})' for form in _TOKENS.values())})")
# The first group is kept, and the rest is the secret.
_LABELLED = {
    "AWS secret key": re.compile(r"(?i)(aws_?secret_?(?:access_?)?key\W{1,6})[A-Za-z0-9/+]{40}"),
    "password in a URL": re.compile(r"(://[^\s:/@]{0,100}:)(?![$<{\[%])[^\s/@]{3,200}(?=@\w)"),
}
_KEY_BLOCK = re.compile(
    r"(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)"
    r"(?:(?:(?!-----).){1,16000}(?=-----END)|(?:\W{1,12}[A-Za-z0-9+/=]{16,})+)",
    re.DOTALL,
)
# A hunk can begin in the middle of a key.
_KEY_TAIL = re.compile(
    r"^(?:[-+ ]?[A-Za-z0-9+/=]{4,80}\n){1,120}(?=[-+ ]?-----END [A-Z0-9 ]{0,30}PRIVATE)",
    re.MULTILINE,
)
_KEY_MATERIAL = re.compile(r"(?m)(?:(?<=^[-+ ])|(?<!^)|^(?![-+ ]))[A-Za-z0-9+/=]{4,}")
_SETTING = re.compile(r"(?m)^((?:@@.*@@)?[-+ #]*(?:export +)?[\w.]+ *= *)(\"[^\"]*\"|\S.*)")
_TEMPLATES = (".example", ".sample", ".template", ".dist")


def mask(text: str, path: str | None = None) -> tuple[str, list[str]]:
    """The text without its credentials, and the kinds that it held."""
    kinds: list[str] = []

    def hide(kind: str, kept: str = "") -> str:
        kinds.append(kind)
        return f"{kept}[masked {kind}]"

    def hide_key(body: str) -> str:
        return _KEY_MATERIAL.sub(lambda _: hide("private key"), body)

    def hide_setting(found: re.Match[str]) -> str:
        later_lines = found[2].split("\n")[1:]
        markers = [line[:1] if line[:1] in "+- " else "" for line in later_lines]
        return "\n".join([hide(".env value", found[1]), *markers])

    if _is_env_file(path):
        text = _SETTING.sub(hide_setting, text)
    if "PRIVATE KEY" in text:
        text = _KEY_BLOCK.sub(lambda found: found[1] + hide_key(found[0][len(found[1]) :]), text)
        text = _KEY_TAIL.sub(lambda found: hide_key(found[0]), text)
    text = _TOKEN.sub(lambda found: hide(list(_TOKENS)[(found.lastindex or 1) - 1]), text)
    for kind, pattern in _LABELLED.items():
        text, hidden = pattern.subn(rf"\1[masked {kind}]", text)
        kinds += [kind] * hidden
    return text, list(dict.fromkeys(kinds))


def _is_env_file(path: str | None) -> bool:
    name = PurePosixPath(path or "").name
    return (name.endswith(".env") or name.startswith(".env.")) and not name.endswith(_TEMPLATES)
