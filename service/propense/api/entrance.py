"""The one middleware: admits a request, limits its body, and counts and logs it.

It is plain ASGI, and calls the prediction route itself, because Starlette's middleware and FastAPI's router
would together cost more than the prediction does.
"""

import itertools
import re
import secrets
import time
from collections.abc import Awaitable
from functools import lru_cache

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from propense.api import predictions
from propense.api.access import PREDICTION, BrowserRules, Rule, identify, rule_for, too_large
from propense.api.problems import explain_error, internal_error
from propense.api.service import Service
from propense.errors import PropenseError
from propense.logs import log, log_fault

_SOUND_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_CLIENT_LEFT = 499
_LONGEST_CACHED_PATH = 300
_known_rule = lru_cache(maxsize=256)(rule_for)


class _Exchange:
    """One request's way in and out."""

    __slots__ = ("_left", "_limit", "_receive", "_rule", "_send", "request_id", "status")

    def __init__(self, receive: Receive, send: Send, rule: Rule, limit: int, request_id: bytes) -> None:
        self._receive, self._send, self._rule = receive, send, rule
        self._limit = self._left = limit
        self.request_id = request_id
        self.status = 0

    async def receive(self) -> Message:
        message = await self._receive()
        self._left -= len(message.get("body", b""))
        if self._left < 0:
            raise too_large(self._rule, self._limit)
        return message

    def send(self, message: Message) -> Awaitable[None]:
        if not self.status:
            self.status = message["status"]
            message["headers"] = [*message["headers"], (b"x-request-id", self.request_id)]
        return self._send(message)


class Entrance:
    def __init__(self, routes: ASGIApp, service: Service) -> None:
        self._routes = routes
        self._service = service
        self._browser_rules = BrowserRules(service.settings)
        self._id_format = secrets.token_hex(4).encode() + b"-%x"
        self._requests = itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._routes(scope, receive, send)
        started = time.perf_counter()
        service, method, path, headers = self._service, scope["method"], scope["path"], dict(scope["headers"])
        rule = _known_rule(method, path) if len(path) < _LONGEST_CACHED_PATH else rule_for(method, path)
        limit = getattr(service.settings, rule.byte_limit)
        exchange = _Exchange(receive, send, rule, limit, self._request_id(headers))
        try:
            self._browser_rules.check(method, path, headers)
            scope["service"], scope["header_map"] = service, headers
            if rule.scope:
                snapshot = scope["snapshot"] = service.fresh_snapshot() or await service.await_snapshot()
                scope["actor"] = identify(snapshot, headers.get(b"authorization"), rule.scope)
            if int(headers.get(b"content-length", 0)) > limit:
                raise too_large(rule, limit)
            if rule is PREDICTION and method == "POST" and path.startswith("/v1/"):
                scope["route"] = predictions.ROUTE
                app: ASGIApp = await predictions.respond(path.split("/")[3], scope, exchange.receive)
            else:
                app = self._routes
                if rule.takes_json:
                    # `curl -d` calls every body a form.
                    MutableHeaders(scope=scope)["content-type"] = "application/json"
            await app(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            exchange.status = _CLIENT_LEFT
        except Exception as error:
            is_own = isinstance(error, PropenseError)
            if not is_own:
                log_fault("request failed", request_id=exchange.request_id.decode())
            if not exchange.status:
                reply = (
                    explain_error(path, error) if isinstance(error, PropenseError) else internal_error(path)
                )
                await reply(scope, receive, exchange.send)
        self._account(scope, exchange, rule, time.perf_counter() - started)
        return None

    def _request_id(self, headers: dict[bytes, bytes]) -> bytes:
        given = headers.get(b"x-request-id")
        return (
            given if given and _SOUND_REQUEST_ID.fullmatch(given) else self._id_format % next(self._requests)
        )

    def _account(self, scope: Scope, exchange: _Exchange, rule: Rule, seconds: float) -> None:
        # A route's template, never the path, so that labels stay few and logs hold no caller's text.
        route = getattr(scope.get("route"), "path", "other")
        self._service.meters.note_request(scope["method"], route, exchange.status, seconds)
        if exchange.status >= 400 or not rule.is_routine:
            log(
                "request",
                request_id=exchange.request_id.decode(),
                method=scope["method"],
                route=route,
                status=exchange.status,
                milliseconds=round(seconds * 1000, 1),
                caller=scope.get("actor"),
            )
