"""Masking credentials. Lines keep their numbers, and the mask says what was there.

Replies are masked too, so no pattern may take a quotation mark or half of a backslash escape.
"""

import re
from pathlib import PurePosixPath

from council.core.private_keys import key_material

_TOKENS = {
    "1Password token": r"ops_eyJ[A-Za-z0-9+/]{100,}=*",
    "age secret key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "API key": r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})"
    r"|(?:gsk_|xai-|pplx-)[A-Za-z0-9]{48,}",
    "Atlassian token": r"ATATT3[\w=-]{100,}",
    "AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b",
    "AWS Bedrock key": r"(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/]{100,}=*",
    "Azure client secret": r"[\w~.]{3}\dQ~[\w~.-]{31,34}",
    "Databricks token": r"dapi[a-f0-9]{32}\b",
    "DigitalOcean token": r"do[opr]_v1_[a-f0-9]{64}",
    "Docker token": r"dckr_pat_[\w-]{27,}",
    "Doppler token": r"dp\.pt\.[A-Za-z0-9]{40,}",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    "GitLab token": r"gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|agent)-[\w-]{20,}(?:\.[a-z0-9]{9}\b)?",
    "Google API key": r"AIza[\w-]{35,}",
    "Google OAuth secret": r"GOCSPX-[\w-]{28}|ya29\.[\w-]{50,}",
    "Grafana token": r"glsa_\w{41}|glc_[A-Za-z0-9+/]{32,}=*",
    "Heroku key": r"HRKU-[\w-]{60}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "JSON web token": r"eyJ[\w-]{10,2000}+\.eyJ[\w-]{10,8000}+\.[\w-]{10,}",
    "Linear key": r"lin_api_[A-Za-z0-9]{40}",
    "Notion token": r"ntn_[A-Za-z0-9]{46}",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "PlanetScale token": r"pscale_(?:tkn|oauth|pw)_[\w-]{32,}",
    "Postman key": r"PMAK-[a-f0-9]{24}-[a-f0-9]{34}",
    "Pulumi token": r"pul-[a-f0-9]{40}",
    "PyPI token": r"pypi-AgE[\w-]{40,}",
    "RubyGems key": r"rubygems_[a-f0-9]{48}",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "Sentry token": r"sntry[us]_[\w+/=]{64,}",
    "Shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "Slack token": r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}"
    r"|hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}",
    "Stripe key": r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{32,}",
    "Terraform token": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}",
    "Twilio key": r"SK[a-f0-9]{32}\b",
    "Vault token": r"hv[sb]\.[\w-]{90,}",
}
_WORD_START = r"(?:(?<![A-Za-z0-9])(?!(?<=\\)[bfnrtu])|(?<=\\[nrt]))"
_TOKEN = re.compile(rf"{_WORD_START}(?:{'|'.join(_TOKENS.values())})", re.ASCII)
# Such as github_pat_expiry_warning_days, or xoxb-your-token-here.
_PLAIN_NAME = re.compile(r"[a-z]{1,14}+(?:[_-][a-z]{1,14}+){2,}")
_ASSIGNS = r"""(?:[^\w\\\n]|\\{1,3}["']){1,24}?"""
_BASE64 = "[A-Za-z0-9/+]"
# The first group is kept, and the rest is the secret.
_LABELLED = (
    (
        "AWS secret key",
        rf"(?i)((?:aws_?secret_?|secret[_-]?access[_-]?)key{_ASSIGNS}){_BASE64}{{40}}(?![\w/+(])",
    ),
    (
        "AWS secret key",
        rf"(\[masked AWS access key\](?s:.){{1,60}}?{_WORD_START}(?<![/+]))"
        rf"(?=[a-z0-9/+]{{0,20}}[A-Z]){_BASE64}{{40}}(?![\w/+(=])",
    ),
    ("AWS session token", rf"(?i)(session_?token{_ASSIGNS}){_BASE64}{{100,}}=*"),
    ("Azure storage key", rf"((?:Account|SharedAccess)Key=){_BASE64}{{40,}}=*"),
    (
        "password in a URL",
        r"""(://[^\s:/@"'\\]{0,100}+:)(?![$<{\[*]|%[s(]|#\{|\d+[?#,]|pass(?:word)?@)"""
        r"""[^\s/@"'`\\]{3,200}+(?=@[\w$[{])""",
    ),
)
_SETTING = re.compile(
    r"^(?P<label>(?:@@[^@\n]*+@@)?[-+ #\t]*+(?:export ++)?(?P<name>[\w.]++) *+= *+)"
    r"""(?P<value>(?P<quote>["'])(?:(?!(?P=quote)|\n@@)(?s:.))*+(?P=quote)(?=\r?$)|\S[^\r\n]*)""",
    re.MULTILINE,
)
_SECRET_NAME = re.compile(r"pass|pw|secret|token|key|pin\b|salt|code|credential", re.IGNORECASE)
_NO_VALUE = re.compile(r"|true|false|\$\{\w+\}", re.IGNORECASE)
_PLAIN_VALUE = re.compile(
    r"\d{1,5}|yes|no|on|off|dev(?:elopment)?|test|staging|prod(?:uction)?|debug|info|warn(?:ing)?|"
    r"error|local(?:host)?|(?:\d{1,3}\.){3}\d{1,3}|https?://[\w.-]+(?::\d+)?/?",
    re.IGNORECASE,
)
_TEMPLATES = (".example", ".sample", ".template", ".dist")


def mask(text: str, path: str | None = None) -> tuple[str, list[str]]:
    """The text without its credentials, and the kinds that it held."""
    kinds: list[str] = []

    def hide(kind: str) -> str:
        kinds.append(kind)
        return f"[masked {kind}]"

    def hide_setting(found: re.Match[str]) -> str:
        if _is_plain_setting(found["name"], found["value"]):
            return found[0]
        later_lines = found["value"].split("\n")[1:]
        markers = [line[:1] if line[:1] in "+- " else "" for line in later_lines]
        return "\n".join([found["label"] + hide(".env value"), *markers])

    def hide_token(found: re.Match[str]) -> str:
        if _PLAIN_NAME.fullmatch(found[0]):
            return found[0]
        return hide(next(kind for kind, form in _TOKENS.items() if re.match(form, found[0])))

    pieces, position = [], 0
    for start, end in key_material(text):
        pieces += [text[position:start], hide("private key")]
        position = end
    text = "".join([*pieces, text[position:]])
    if _is_env_file(path):
        text = _SETTING.sub(hide_setting, text)
    text = _TOKEN.sub(hide_token, text)
    for kind, pattern in _LABELLED:
        text, hidden = re.subn(pattern, rf"\1[masked {kind}]", text)
        kinds += [kind] * hidden
    return text, list(dict.fromkeys(kinds))


def _is_env_file(path: str | None) -> bool:
    name = PurePosixPath(path or "").name
    return (name.endswith(".env") or name.startswith(".env.")) and not name.endswith(_TEMPLATES)


def _is_plain_setting(name: str, value: str) -> bool:
    """Seats should see DEBUG=true. Any value that might be a credential is taken for one."""
    value = value.strip("\"' ")
    is_plain = _PLAIN_VALUE.fullmatch(value) and not _SECRET_NAME.search(name)
    return bool(is_plain or _NO_VALUE.fullmatch(value))
