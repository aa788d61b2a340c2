"""The address of a stream, and keeping its password out of sight."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeGuard
from urllib.parse import quote, unquote, urlsplit

TIMEOUT_SECONDS, RECONNECT_SECONDS = 10.0, 30.0

_SCHEME = re.compile(r"\s*([a-z][a-z0-9+.-]+://|(rtsp|https?):/)", re.IGNORECASE)
_LOGIN_ALONE = re.compile(r"([^/\s:@]+:)[^/]*(?=@)")
_PORTS = {"rtsp": 554, "http": 80, "https": 443}
# A password may hold any character, so all is hidden up to the last @. A Path drops one slash.
_LOGIN = re.compile(
    r"(\w:/+[^\s:/]*:)(?!\d+/[^@]*$|\*\*\*@).*(?=@)|(\w:/+)[^\s:/]+(?=@)", re.DOTALL
)
# Many cameras take the password in the path or query instead.
_PARAMETER = re.compile(
    r"((?:pass[a-z]*|pas|pwd?|token|secret|key|auth|sig[a-z]*)=|[?&]p=)[^&\s]*", re.IGNORECASE
)


@dataclass(frozen=True)
class Address:
    """Where a stream is. `name` is the address with its password hidden, or "-" for standard input.

    Only `name` is shown by `str` and `repr`.
    """

    name: str
    scheme: str = field(default="", repr=False)
    host: str = field(default="", repr=False)
    port: int = field(default=0, repr=False)
    path: str = field(default="", repr=False)  # With the query, percent-encoded.
    login: tuple[str, str] | None = field(default=None, repr=False)
    fault: str | None = field(default=None, repr=False)  # Why it cannot be opened.

    def __str__(self) -> str:
        return self.name if self.name != "-" else "standard input"


def is_address(source: object) -> TypeGuard[str]:
    """Tell whether `source` is "-" or text that is meant as an address. A `Path` never is."""
    if not isinstance(source, str):
        return False
    if source == "-" or _SCHEME.match(source):
        return True
    return _LOGIN_ALONE.match(source) is not None and not Path(source).exists()


def hide_passwords(text: str) -> str:
    """Put *** for the password of any address in `text`."""
    if (start := re.search(r"\w:/", text)) is None:
        return text
    before, rest = text[: start.start()], text[start.start() :]
    rest = _LOGIN.sub(lambda match: f"{match[1] or match[2]}***", rest)
    return before + _PARAMETER.sub(r"\1***", rest)


def parse_address(text: str) -> Address:
    """Split an address into its parts. What is wrong with one is reported when it is opened."""
    if (text := text.strip()) == "-":
        return Address(text)
    has_scheme = _SCHEME.match(text) is not None
    name = hide_passwords(text) if has_scheme else hide_passwords(f"x://{text}")[4:]
    scheme, _, rest = text.partition("://")
    if (scheme := scheme.lower()) not in _PORTS:
        return Address(name, fault="an address must start with rtsp://, http:// or https://")
    authority = re.split("[/?#]", rest)[0]
    if (
        ":" in authority and "@" in rest[len(authority) :]
    ):  # Part of a password may pass for a host.
        return Address(
            name, fault="write / ? # in a password as %2F %3F %23, and a later at sign as %40"
        )
    login, _, server = authority.rpartition("@")
    try:
        parts = urlsplit(f"//{server}{rest[len(authority) :]}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    if not re.fullmatch(r"[\w.:%-]+", host):
        return Address(name, fault="its host or port is not valid")
    path = (parts.path or "/") + f"?{parts.query}" * bool(parts.query)
    path = quote(path, safe="%/?:@!$&'()*+,;=[]", errors="surrogateescape")
    user, _, password = login.partition(":")
    account = (unquote(user), unquote(password)) if login else None
    return Address(name, scheme, host, _PORTS[scheme] if port is None else port, path, account)
