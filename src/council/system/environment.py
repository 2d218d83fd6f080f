"""Which of council's own variables another program may have."""

import os
import re

BASIC_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LC_*", "XDG_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_*", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_USE_*", "NODE_TLS_REJECT_UNAUTHORIZED", "NIX_SSL_CERT_FILE"),
    # The system's keyring, and the version managers that a CLI may be installed with.
    *("DBUS_SESSION_BUS_ADDRESS", "NVM_*", "VOLTA_HOME", "ASDF_*", "MISE_DATA_DIR", "PYENV_ROOT"),
)
_CREDENTIAL = re.compile(
    r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH(?!OR)|COOKIE|^AWS_", re.IGNORECASE
)


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name))


def without_credentials() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not is_credential(name)}
