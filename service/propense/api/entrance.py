"""The one middleware: admits a request, limits its body, and counts and logs it.

It is plain ASGI, and calls the prediction route itself, because Starlette's middleware and FastAPI's router
would together cost more than the prediction does.
"""

import itertools
import re
import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from propense.api import predictions
from propense.api.access import PREDICTION, BrowserRules, Rule, identify, rule_for, too_large
from propense.api.problems import explain_error, internal_error
from propense.api.service import Service
from propense.errors import PropenseError
from propense.logs import log, log_fault

_SOUND_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_CLIENT_LEFT = 499


class _Exchange:
    """One request's way in and out."""

    __slots__ = ("_left", "_limit", "_receive", "_rule", "_send", "request_id", "status")

    def __init__(self, receive: Receive, send: Send, rule: Rule, limit: int, request_id: bytes) -> None:
        self._receive, self._send, self._rule = receive, send, rule
        self._limit = self._left = limit
        self.request_id = request_id
        self.status = 0

    def expect(self, content_length: bytes | None) -> None:
        if content_length and int(content_length) > self._limit:
            raise too_large(self._rule, self._limit)

    async def receive(self) -> Message:
        message = await self._receive()
        self._left -= len(message.get("body", b""))
        if self._left < 0:
            raise too_large(self._rule, self._limit)
        return message

    async def send(self, message: Message) -> None:
        if not self.status:
            self.status = message["status"]
            message["headers"] = [*message["headers"], (b"x-request-id", self.request_id)]
        await self._send(message)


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
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        rule = rule_for(method, path)
        limit = getattr(self._service.settings, rule.byte_limit)
        exchange = _Exchange(receive, send, rule, limit, self._request_id(headers))
        try:
            await self._admit(scope, headers, rule)
            exchange.expect(headers.get(b"content-length"))
            await self._dispatch(scope, exchange, rule)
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

    async def _admit(self, scope: Scope, headers: dict[bytes, bytes], rule: Rule) -> None:
        self._browser_rules.check(scope["method"], scope["path"], headers)
        scope["service"], scope["header_map"] = self._service, headers
        if rule.scope:
            snapshot = scope["snapshot"] = (
                self._service.fresh_snapshot() or await self._service.await_snapshot()
            )
            scope["actor"] = identify(snapshot, headers.get(b"authorization"), rule.scope)
        if rule.takes_json:
            # `curl -d` calls every body a form.
            MutableHeaders(scope=scope)["content-type"] = "application/json"

    async def _dispatch(self, scope: Scope, exchange: _Exchange, rule: Rule) -> None:
        if rule is PREDICTION and scope["method"] == "POST" and scope["path"].startswith("/v1/"):
            scope["route"] = predictions.ROUTE
            reply = await predictions.predict(scope["path"].split("/")[3], Request(scope, exchange.receive))
            await reply(scope, exchange.receive, exchange.send)
        else:
            await self._routes(scope, exchange.receive, exchange.send)

    def _account(self, scope: Scope, exchange: _Exchange, rule: Rule, seconds: float) -> None:
        # A route's template, never the path, so that labels stay few and logs hold no caller's text.
        route = getattr(scope.get("route"), "path", "other")
        self._service.meters.count_request(scope["method"], route, exchange.status, seconds)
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
