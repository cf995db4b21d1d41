"""Serving a local page: on loopback only, and only to whoever has this run's token."""

import gc
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from kinewarp.core.errors import KinewarpError
from kinewarp.studio.guard import Guard

_HOST = "127.0.0.1"
_ASSETS = Path(__file__).parent / "assets"
_REPORT_ASSETS = Path(__file__).parents[1] / "report" / "assets"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def listen(port: int = 0) -> socket.socket:
    """Open a loopback socket. Port 0 takes a free one."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError:
        raise KinewarpError(
            f"Port {port} is in use or not allowed. Choose another with --port, or leave it out."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def serve(
    page: str,
    routes: Sequence[Route],
    listener: socket.socket,
    announce: Callable[[str], None],
    *,
    open_browser: bool,
    stop: threading.Event,
) -> None:
    """Serve until ``stop`` is set, or until Ctrl+C, SIGTERM or the terminal's closing.

    It returns normally in each case, so that the caller can still save its work.

    Args:
        page: The name of an HTML file in ``assets``.
        announce: Is given the page's address.
    """
    port = listener.getsockname()[1]
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    config = uvicorn.Config(
        make_app(page, routes, port, token, ticket),
        lifespan="off",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)

    def exit_when_stopped() -> None:
        stop.wait()
        server.should_exit = True

    threading.Thread(target=exit_when_stopped, daemon=True).start()
    for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, server.handle_exit)
    sys.setswitchinterval(0.001)  # a request must not queue behind the work in the background
    gc.freeze()  # nor behind garbage collection over all that was imported
    with suppress(KeyboardInterrupt):
        announce(f"http://{_HOST}:{port}/?token={token}")
        if open_browser:
            # Other users can read a command line, so the browser's has a ticket that works once.
            address = f"http://{_HOST}:{port}/?ticket={ticket}"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])


def make_app(page: str, routes: Sequence[Route], port: int, token: str, ticket: str) -> Starlette:
    """The page, its scripts and styles, and ``routes``, all behind the guard."""
    paths = [*_REPORT_ASSETS.glob("*.js"), *_ASSETS.iterdir()]
    files = {path.name: path for path in paths if path.suffix in _TYPES}

    async def index(_: Request) -> Response:
        return HTMLResponse((_ASSETS / page).read_text("utf-8").replace("TOKEN", token))

    async def asset(request: Request) -> Response:
        if path := files.get(request.path_params["name"]):
            return Response(path.read_bytes(), media_type=_TYPES[path.suffix])
        return PlainTextResponse("Not found", 404)

    return Starlette(
        routes=[Route("/", index), Route("/assets/{token}/{name}", asset), *routes],
        middleware=[Middleware(Guard, port=port, token=token, ticket=ticket)],
    )
