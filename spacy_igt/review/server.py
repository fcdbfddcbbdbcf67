"""The HTTP server of the review page, and the middleware that authenticates its requests."""

import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..display.pages import read_display_asset
from ..util.errors import DataLossError, IGTError
from . import panels
from .corpus_file import StaleError
from .requests import (
    CellRequest,
    CompletionRequest,
    ConflictResolution,
    EditRequest,
    OccurrenceRequest,
    SentenceLocation,
    SentencesRequest,
)
from .session import Session

HOST = "127.0.0.1"
MAX_REQUEST_SIZE = 10_000_000
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class AuthMiddleware:
    """Forwards a request to `app` only if its path starts with `secret` and it is same-origin.

    port: The server's port, which the Host header must name.
    """

    def __init__(self, app: ASGIApp, secret: str, port: int) -> None:
        self._app, self._secret = app, secret
        self._allowed_hosts = [f"{name}:{port}" for name in (HOST, "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI connection, and add the security headers to its response."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        is_http = scope["type"] == "http"
        app = self._check_request(scope) or self._app if is_http else self._app
        await app(scope, receive, send_with_headers)

    def _check_request(self, scope: Scope) -> ASGIApp | None:
        """Return the error response for a forbidden or oversized request, and otherwise None."""
        headers, path_secret = (
            Headers(scope=scope),
            scope["path"].removeprefix("/").partition("/")[0],
        )
        # Checking Host prevents DNS rebinding, where another site's name resolves to this machine.
        host = headers.get("host")
        is_same_origin = host in self._allowed_hosts and headers.get("origin") in (
            None,
            f"http://{host}",
        )
        if not is_same_origin or not secrets.compare_digest(
            path_secret.encode(), self._secret.encode()
        ):
            return PlainTextResponse("Open the full address that spacy-igt review printed.", 403)
        if (size := int(headers.get("content-length", 0))) > MAX_REQUEST_SIZE:
            message = f"The request has {size:,} bytes, but the limit is {MAX_REQUEST_SIZE:,}."
            return PlainTextResponse(message, 413)
        return None


_PAGE_DIRECTORY = Path(__file__).with_name("page")
# The path under /api/, the type of the request body, and the handler.
_POST_ROUTES: list[tuple[str, type, Callable[[Session, Any], Any]]] = [
    ("page", SentenceLocation, Session.get_page),
    ("sentences", SentencesRequest, Session.gloss_sentences),
    ("edit", EditRequest, Session.apply_edit),
    ("decide", ConflictResolution, Session.resolve_conflicts),
    ("next", SentenceLocation, panels.find_next_location),
    ("analyses", CellRequest, panels.list_analysis_choices),
    ("tags", CellRequest, panels.list_tag_choices),
    ("completions", CompletionRequest, panels.list_completions),
    ("occurrences", OccurrenceRequest, panels.list_occurrences),
]
_SHUTDOWN_TIMEOUT_SECONDS = 3


class _PageFiles(StaticFiles):
    """Serves the page's static files, with a fixed content type for scripts."""

    def file_response(self, full_path: Any, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(full_path, *args, **kwargs)
        # The Windows registry may map .js to text/plain, which a browser will not execute.
        if str(full_path).endswith(".js"):
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response


class Server:
    """Listens on `port` from construction, so that `url` can be opened before `run` is called.

    Port 0 selects a free port. Raises IGTError if `port` cannot be bound.
    """

    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise IGTError(
                f"Port {port} cannot be used ({error.strerror}). Pass another --port, or omit it."
            ) from None
        # With Nagle's algorithm, a response's last packet waits 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port, self._secret = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self.url = f"http://{HOST}:{self._port}/{self._secret}/"

    def run(self, session: Session) -> None:
        """Serve `session` until the process receives a signal to stop."""
        app = AuthMiddleware(_make_app(session, f"/{self._secret}"), self._secret, self._port)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        uvicorn.Server(config).run([self._socket])


def _make_app(session: Session, url_prefix: str) -> FastAPI:
    """Return the application that serves `session` under `url_prefix`."""
    routes = APIRouter(prefix=url_prefix)

    def call_handler(handler: Callable[..., Any], *body: Any) -> Response:
        with session.lock:
            return JSONResponse(handler(session, *body))

    def make_endpoint(handler: Callable[..., Any], body_type: Any) -> Callable[..., Response]:
        def handle_request(body: body_type) -> Response:
            return call_handler(handler, body)

        return handle_request

    for path, body_type, handler in _POST_ROUTES:
        routes.post(f"/api/{path}")(make_endpoint(handler, body_type))
    routes.get("/api/status")(lambda: call_handler(panels.get_status))
    routes.get("/api/start")(lambda: call_handler(panels.find_start_location))

    @routes.get("/shared.css")
    def get_shared_stylesheet() -> Response:
        return Response(
            read_display_asset("page.css") + read_display_asset("records.css"),
            media_type="text/css",
        )

    @routes.get("/media/{file_index}/{sentence_index}")
    def get_media(file_index: int, sentence_index: int) -> Response:
        recording = session.locate_recording(file_index, sentence_index)
        return FileResponse(recording.path) if recording else Response(status_code=404)

    app = FastAPI(openapi_url=None)
    app.include_router(routes)
    app.mount(url_prefix, _PageFiles(directory=_PAGE_DIRECTORY, html=True))
    app.add_exception_handler(IGTError, _make_error_response)
    app.add_exception_handler(LookupError, _make_error_response)
    return app


def _make_error_response(request: Request, error: Exception) -> Response:
    """Return `error` as JSON for the page. A LookupError means that the page sent a stale index."""
    if not isinstance(error, IGTError):
        return JSONResponse({"error": "The page is out of date. Reload it."}, 400)
    if isinstance(error, DataLossError):
        message = f"This edit would delete {error.description}."
        return JSONResponse({"error": message, "isDataLoss": True}, 400)
    return JSONResponse({"error": str(error)}, 409 if isinstance(error, StaleError) else 400)
