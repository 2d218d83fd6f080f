"""Which changes and tasks deserve a council. No model is asked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import ConfigDict, Field

from council.artifacts.comments import changes_only_comments
from council.artifacts.diff import parse_diff
from council.artifacts.paths import ROUTINE_FILES, SOURCE_FILES, matcher
from council.core.artifact import Artifact
from council.core.record import Record
from council.errors import CouncilError


class TriggerRule(Record):
    """In the settings, what is given replaces that part of the built-in rule."""

    model_config = ConfigDict(extra="forbid")
    enabled: bool = True
    """Whether the rule applies."""
    paths: list[str] = []
    """gitignore patterns."""
    names: list[str] = []
    """Whole words in a source file's path."""
    words: list[str] = []
    """Whole words or phrases in a source file's changed lines."""
    task_words: list[str] = []
    """Whole words or phrases in a task."""
    ignore: list[str] = []
    """gitignore patterns for files that the rule passes over."""
    min_files: int = Field(default=1, ge=1)
    """How many files must match."""


class Reason(Record):
    rule: str
    paths: list[str]
    words: list[str] = []


class Trigger(Record):
    convene: bool
    reasons: list[Reason]

    @property
    def explanation(self) -> str:
        fired = (f"{r.rule} ({', '.join((r.paths or r.words)[:3])})" for r in self.reasons)
        return "; ".join(fired) or "no rule fired, so this is routine"


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


_LONGEST_PATH = 255
_PROSE = (".md", ".rst", ".txt", ".adoc")
_SECURITY = _listed(
    "auth, authn, authz, authentication, authenticate, authorization, authorize, authorisation, "
    "oauth, oauth2, oidc, saml, sso, jwt, password, passwd, credential, csrf, xss, cors, "
    "rbac, acl, crypto, encrypt, encryption, decrypt"
)
_CUSTOMERS = _listed(
    "billing, payment, checkout, pricing, invoice, refund, onboarding, signup, landing"
)
RULES = {
    "architecture": TriggerRule(
        paths=list(SOURCE_FILES),
        ignore=list(ROUTINE_FILES),
        min_files=3,
        task_words=_listed(
            "architecture, redesign, rewrite, migrate, migration, restructure, microservice, "
            "monolith, schema, data model, design the, design a"
        ),
    ),
    "security": TriggerRule(
        paths=_listed(".env, .env.*, !.env.example, *.pem, *.key, sudoers, authorized_keys"),
        names=[*_SECURITY, *_listed("login, security, permission, secret, tls, sanitizer")],
        words=_SECURITY
        + _listed(
            "bcrypt, argon2, hmac, api key, secret key, private key, access token, bearer, "
            "is admin, shell true, verify false, pickle loads, inner html, pull request target"
        ),
        task_words=[
            *_SECURITY,
            *_listed("login, security, vulnerability, permission, secret, injection"),
        ],
        ignore=list(ROUTINE_FILES),
    ),
    "decision": TriggerRule(
        paths=_listed(
            "[Aa][Dd][Rr]/, [Aa][Dd][Rr]s/, **/decisions/*.md, **/decision-records/, "
            "[Aa][Dd][Rr][-_0-9]*, DEC[-_0-9]*, dec-[0-9]*, DECISIONS.md"
        ),
        task_words=_listed("adr, decision record, should we, choose between, decide between"),
    ),
    "customer-facing": TriggerRule(
        paths=_listed(
            "openapi.*, swagger.*, *.graphql, locales/, i18n/, *.po, emails/, pages/, public/, "
            "ui/, frontend/, **/components/**/*.[jt]sx, **/templates/**/*.html, *.vue, *.svelte"
        ),
        names=_CUSTOMERS,
        words=_listed("stripe, paypal, send email, send sms, terms of service"),
        task_words=[*_CUSTOMERS, *_listed("customer, user facing, public api, breaking change")],
        ignore=list(ROUTINE_FILES),
    ),
}


@dataclass(frozen=True)
class _Change:
    path: str
    lines: Sequence[str]


def trigger_for(artifact: Artifact, settings: Mapping[str, TriggerRule]) -> Trigger:
    if artifact.kind == "diff":
        files = (file for file in parse_diff(artifact.text) if file.path)
        files = (file for file in files if not changes_only_comments(file))
        changes = [_Change(file.path, file.lines("added", "removed")) for file in files]
    elif artifact.path:
        changes = [_Change(artifact.path, artifact.text.splitlines())]
    else:
        return trigger_for_task(artifact.text, settings)
    reasons = [reason for name, rule in _rules(settings) if (reason := _fires(name, rule, changes))]
    if artifact.kind == "file" and changes[0].path.endswith(_PROSE) and not reasons:
        return trigger_for_task(artifact.text, settings)  # A plan is a task written out.
    return Trigger(convene=bool(reasons), reasons=reasons)


def trigger_for_task(task: str, settings: Mapping[str, TriggerRule]) -> Trigger:
    named = [_Change(path, []) for path in dict.fromkeys(_paths_in(task))]
    routine = re.search(r"\b(typos?|spelling)\b", task, re.IGNORECASE) and len(task) < 200
    reasons = []
    for name, rule in _rules(settings):
        found = [] if routine else _found(rule.task_words + rule.words, task)
        by_path = None if routine else _fires(name, rule, named)
        if found or by_path:
            reasons.append(Reason(rule=name, paths=by_path.paths if by_path else [], words=found))
    return Trigger(convene=bool(reasons), reasons=reasons)


def _paths_in(task: str) -> Iterator[str]:
    for word in re.findall(r"[\w/.-]+", task):
        if len(word) <= _LONGEST_PATH and (path := re.match(r".+\.\w+", word)):
            yield path[0]


def _rules(settings: Mapping[str, TriggerRule]) -> Iterator[tuple[str, TriggerRule]]:
    for name in dict.fromkeys([*RULES, *settings]):
        given = settings[name].model_dump(exclude_unset=True) if name in settings else {}
        rule = RULES.get(name, TriggerRule()).copy_with(**given)
        if rule.enabled and not (rule.paths or rule.names or rule.words or rule.task_words):
            raise CouncilError(f"trigger.{name} matches nothing. Give it `paths` or `words`")
        if rule.enabled:
            yield name, rule


def _fires(name: str, rule: TriggerRule, changes: Sequence[_Change]) -> Reason | None:
    matches, ignored = matcher(rule.paths), matcher(rule.ignore)
    paths, words = [], []
    for change in (change for change in changes if not ignored(change.path)):
        is_prose = PurePosixPath(change.path).suffix.lower() in _PROSE
        code = "\n".join(line for line in change.lines if not _is_comment(line))
        found = [] if is_prose else _found(rule.names, change.path) + _found(rule.words, code)
        if found or matches(change.path):
            paths.append(change.path)
            words += found
    # A C file and its header are one module.
    modules = {re.sub(r"\.(c|h|cc|cpp|hpp)$", "", path) for path in paths}
    enough = len(modules) >= rule.min_files
    return Reason(rule=name, paths=paths, words=list(dict.fromkeys(words))) if enough else None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("# ", "//", "/*", "* ", "<!--"))


def _found(phrases: Sequence[str], text: str) -> list[str]:
    """By whole words, so that `author` is not `auth`, though `authToken` is."""
    spaced = f" {_spaced(text)} " if phrases else ""
    return [
        p for p in dict.fromkeys(phrases) if any(f" {_spaced(p)}{s} " in spaced for s in ("", "s"))
    ]


def _spaced(text: str) -> str:
    split = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+", split)).lower()
