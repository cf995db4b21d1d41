"""The studio's server: on loopback only, and only for whoever has this run's token."""

import gc
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from kinewarp.core.errors import KinewarpError
from kinewarp.review.review import Review
from kinewarp.studio import api
from kinewarp.studio.guard import Guard
from kinewarp.studio.session import Session

_HOST = "127.0.0.1"
_ASSETS = Path(__file__).parent / "assets"
_VIEWER = Path(__file__).parents[1] / "report" / "assets" / "viewer.js"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def listen(port: int = 0) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError:
        raise KinewarpError(
            f"Port {port} is in use or not allowed. Choose another with --port, or leave it out."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def serve(
    review: Review, listener: socket.socket, announce: Callable[[str], None], *, open_browser: bool
) -> None:
    """Run until interrupted. ``announce`` is given the page's address."""
    port = listener.getsockname()[1]
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)

    def ready() -> None:
        announce(f"http://{_HOST}:{port}/?token={token}")
        if open_browser:
            # Other users can read a command line, so the browser's has a ticket that works once.
            address = f"http://{_HOST}:{port}/?ticket={ticket}"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    app = make_app(Session(review), port, token, ticket, ready)
    sys.setswitchinterval(0.001)  # an edit must not queue behind the work in the background
    gc.freeze()  # nor behind a search for garbage among all that was imported
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, proxy_headers=False, timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def make_app(
    session: Session, port: int, token: str, ticket: str, ready: Callable[[], None]
) -> Starlette:
    files = {path.name: path for path in [*_ASSETS.iterdir(), _VIEWER] if path.suffix in _TYPES}

    async def page(_: Request) -> Response:
        return HTMLResponse((_ASSETS / "index.html").read_text("utf-8").replace("TOKEN", token))

    async def asset(request: Request) -> Response:
        if path := files.get(request.path_params["name"]):
            return Response(path.read_bytes(), media_type=_TYPES[path.suffix])
        return PlainTextResponse("Not found", 404)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with session:
            ready()
            yield

    return Starlette(
        routes=[Route("/", page), Route("/assets/{token}/{name}", asset), *api.routes(session)],
        middleware=[Middleware(Guard, port=port, token=token, ticket=ticket)],
        lifespan=lifespan,
    )
