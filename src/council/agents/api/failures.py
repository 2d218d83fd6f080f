"""From an SDK's exception to a failure that says whether asking again can help."""

import json
import re
from collections.abc import Iterator

import httpx2
from pydantic_ai import exceptions

from council.agents.api.catalog import address, key_variables
from council.agents.failures import classify
from council.agents.protocol import AgentError, FailureKind, Reply
from council.agents.spec import AgentSpec
from council.core.usage import Usage

# pydantic-ai sorts each provider's errors into these by their status and their codes.
_KINDS: dict[type[Exception], FailureKind] = {
    exceptions.ModelQuotaExceededError: "quota",
    exceptions.ModelAuthenticationError: "auth",
    exceptions.ModelNotFoundError: "unavailable",
    exceptions.ModelContextWindowExceededError: "failed",
    exceptions.ModelUnavailableError: "transient",
    exceptions.ModelServerError: "transient",
    exceptions.ModelConnectionError: "transient",
}
# The codes of a limit that passes by itself. Gemini words that limit as it does a spent quota.
_PASSING_LIMITS = ("rate_limit_exceeded", "rate_limit_error", "ThrottlingException", "PerMinute")
_CLOUD_LOGINS = {
    "bedrock": "Check your AWS credentials and AWS_REGION, and that they may call this model",
    "vertex": "Log in with: gcloud auth application-default login",
}
_CONNECTION_ERRORS = (httpx2.TransportError, exceptions.ModelConnectionError, ConnectionError)
_NO_SERVER = (httpx2.ConnectError, httpx2.ConnectTimeout)
_BOTO_NO_SERVER = "EndpointConnectionError"
# In the names of google-auth's and botocore's errors, which are matched without importing either.
_LOGIN_ERRORS = re.compile(r"Credential|Refresh|Region|Token|SSO|Profile")


def failure_of(error: BaseException, spec: AgentSpec) -> AgentError:
    causes = list(_causes(error))
    if ours := next((cause for cause in causes if isinstance(cause, AgentError)), None):
        return ours
    if isinstance(error, exceptions.ModelHTTPError):
        kind = _kind_of_response(error)
        reason = f"HTTP {error.status_code}: {message_of(error)}"
        # A stream that ends in an error may have been charged for.
        usage = Usage(calls=1, cost_usd=None if error.in_stream else 0)
        reply = Reply(text="", usage=usage)
        return AgentError(
            kind, _with_advice(reason, error, spec), retry_after=error.retry_after, reply=reply
        )
    said = str(causes[-1]) or type(causes[-1]).__name__
    if any(isinstance(cause, _CONNECTION_ERRORS) for cause in causes):
        host = httpx2.URL(address(spec) or "").netloc.decode() or spec.provider
        if any("CERTIFICATE_VERIFY_FAILED" in str(cause) for cause in causes):
            variable = "AWS_CA_BUNDLE" if spec.provider == "bedrock" else "SSL_CERT_FILE"
            advice = f"If your company signed it, name that authority's file in {variable}"
            return AgentError("unavailable", f"{host}'s certificate is refused. {advice}. {said}")
        return AgentError("transient", f"no connection to {host}: {said}")
    if isinstance(error, exceptions.UserError):
        return AgentError("unavailable", said)
    if any(_LOGIN_ERRORS.search(type(cause).__name__) for cause in causes):
        return AgentError("auth", f"{_login_advice(spec)}. {error}")
    if isinstance(error, exceptions.ModelAPIError):
        kind = _category(error) or classify(str(error))
        if kind != "failed":
            return AgentError(kind, str(error))
    return AgentError("failed", f"the server's answer is not a reply: {error}")


def is_unreachable(error: BaseException) -> bool:
    """Whether nothing listens at the address, or its name is unknown."""
    return any(
        isinstance(cause, _NO_SERVER) or type(cause).__name__ == _BOTO_NO_SERVER
        for cause in _causes(error)
    )


def message_of(error: exceptions.ModelHTTPError) -> str:
    return _message_in(error.body) or json.dumps(error.body, default=str)


def _category(error: exceptions.ModelAPIError) -> FailureKind | None:
    return next((kind for category, kind in _KINDS.items() if isinstance(error, category)), None)


def _kind_of_response(error: exceptions.ModelHTTPError) -> FailureKind:
    if kind := _category(error):
        return kind
    body = json.dumps(error.body, default=str)
    is_passing = error.retry_after is not None or any(code in body for code in _PASSING_LIMITS)
    if isinstance(error, exceptions.ModelRateLimitError) and is_passing:
        return "transient"
    return classify(body, error.status_code)


def _with_advice(reason: str, error: exceptions.ModelHTTPError, spec: AgentSpec) -> str:
    """The advice goes first, because a long reason is cut short."""
    if isinstance(error, exceptions.ModelAuthenticationError):
        return f"{_login_advice(spec)}. {reason}"
    if isinstance(error, exceptions.ModelNotFoundError):
        return f"Check the model's name and the address. {reason}"
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return f"Lower this agent's max_prompt_bytes. {reason}"
    return reason


def _login_advice(spec: AgentSpec) -> str:
    if variables := key_variables(spec):
        return f"Check the key in {' or '.join(variables)}"
    return _CLOUD_LOGINS.get(spec.provider or "", "Name its key's variable in api_key_env")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _message_in(body: object) -> str | None:
    if isinstance(body, dict):
        inner = (body.get(key) for key in ("message", "Message", "error", "Error"))
        return _message_in(next(filter(None, inner), None))
    return body if isinstance(body, str) else None
