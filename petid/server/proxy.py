"""Have the app see each request as it was made at the public address, whatever a proxy sent."""

import re
from dataclasses import dataclass

from starlette.types import ASGIApp, Receive, Scope, Send

from petid.errors import InputError

_URL = re.compile(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?((?:/[\w.~-]+)*)/?", re.A | re.I)
_USUAL_PORT = {"http": ":80", "https": ":443"}
_ABOUT_THE_ADDRESS = (b"host", b"x-forwarded-host", b"x-forwarded-proto", b"x-gradio-server")


@dataclass(frozen=True)
class PublicUrl:
    scheme: str
    host: str  # as a browser's Host header has it
    prefix: str

    @classmethod
    def parse(cls, text: str) -> PublicUrl:
        if not (found := _URL.fullmatch(text)):
            raise InputError("the public URL is not of the form https://HOST or https://HOST/PATH")
        scheme, port = found[1].lower(), found[3] or ""
        return cls(scheme, found[2].lower() + port * (port != _USUAL_PORT[scheme]), found[4])

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{self.prefix}/"


class BehindProxy:
    """The proxy may pass the path's prefix on, or strip it."""

    def __init__(self, app: ASGIApp, url: PublicUrl) -> None:
        self._app, self._url = app, url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            url, path = self._url, scope["path"]
            lacking = "" if f"{path}/".startswith(f"{url.prefix}/") else url.prefix
            headers = [each for each in scope["headers"] if each[0] not in _ABOUT_THE_ADDRESS]
            scope.update(
                scheme=url.scheme,
                root_path=url.prefix,
                path=lacking + path + "/" * (path == url.prefix),
                raw_path=lacking.encode() + scope["raw_path"],
                headers=[(b"host", url.host.encode()), *headers],
            )
        await self._app(scope, receive, send)
