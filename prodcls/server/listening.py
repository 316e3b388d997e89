"""Runs an app on a socket, and keeps other sites in the user's browser away from it."""

import ipaddress
import socket
import urllib.parse

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from prodcls.errors import UserError

_SECONDS_TO_FINISH = 5


def listen(host: str, port: int) -> socket.socket:
    """Opens the socket now, so that a port in use shows before a model has loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error
    # Connections inherit it. Without it, each answer would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """Returns the URL at which this machine reaches the socket."""
    host, port, *_ = listener.getsockname()
    host = "localhost" if ipaddress.ip_address(host).is_unspecified else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run_app(app: ASGIApp, listener: socket.socket) -> None:
    """Serves until the process is told to stop."""
    is_local = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    config = uvicorn.Config(
        _SameSite(app, is_local),
        log_level="error",
        lifespan="off",
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    uvicorn.Server(config).run([listener])


class _SameSite:
    """Refuses another site's requests, also one that has pointed its own name at this machine."""

    def __init__(self, app: ASGIApp, is_local: bool) -> None:
        self._app = app
        self._is_local = is_local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        is_foreign = headers.get("origin", f"//{host}").partition("//")[2] != host
        if is_foreign or (self._is_local and not _is_loopback(host)):
            problem = (
                "This server answers only its own page and programs that call it as localhost."
            )
            await JSONResponse({"error": problem}, 403)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _is_loopback(host: str) -> bool:
    try:
        name = urllib.parse.urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
