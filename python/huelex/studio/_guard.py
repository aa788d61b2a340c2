"""The checks that every request passes."""

import secrets
from typing import Any

from tornado.log import app_log
from tornado.web import Finish, HTTPError, RequestHandler

from huelex.studio._hub import Hub


class Guarded(RequestHandler):
    """Answers only the studio's own page.

    The token in the path keeps out other users and sites. It is no cookie, which a browser would
    send to every port of the host. Checking Host stops DNS rebinding, and checking Origin stops
    another site's scripts.
    """

    @property
    def hub(self) -> Hub:
        hub: Hub = self.settings["hub"]
        return hub

    def set_default_headers(self) -> None:
        self.set_header(
            "Content-Security-Policy",
            f"default-src 'self'; connect-src 'self' ws://{self.hub.host}; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        )
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("X-Content-Type-Options", "nosniff")

    def prepare(self) -> None:
        headers, host = self.request.headers, self.hub.host
        token = self.request.path.removeprefix("/").partition("/")[0]
        origin = f"http://{host}"
        own = headers.get("Host") == host and headers.get("Origin", origin) == origin
        if (
            own
            and self.hub.ticket
            and secrets.compare_digest(token.encode(), self.hub.ticket.encode())
        ):
            self.hub.ticket = None
            self.redirect(f"/{self.hub.token}/")
            raise Finish
        if not (own and secrets.compare_digest(token.encode(), self.hub.token.encode())):
            raise self.refusal(403, "Open the address that huelex studio printed.")

    def refusal(self, status: int, message: str) -> Finish:
        """Raise the result to answer with `message`, as plain text."""
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        return Finish(message.encode(errors="replace"))

    def write_error(self, status_code: int, **_: Any) -> None:
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(f"The studio could not do that (error {status_code}).")

    def log_exception(self, *details: Any) -> None:
        """Log without the request's address, which holds the token."""
        if not isinstance(details[1], HTTPError):
            app_log.error("The studio failed to answer a request.", exc_info=details)
