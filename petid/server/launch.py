"""Run the server until it is interrupted."""

import signal
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

from petid.progress import Progress, silent
from petid.server import lan as local_network
from petid.server.proxy import PublicUrl
from petid.server.server import LOOPBACK, Service, serving
from petid.store.gallery import Place

type Meter = Callable[[], AbstractContextManager[Progress]]


def launch(
    gallery: Place,
    port: int | None,
    lan: bool,
    announce: Callable[[str], None],
    model: str | None = None,
    meter: Meter = lambda: nullcontext(silent),
) -> None:
    """Serve on loopback or, with `lan`, to the local network over TLS behind a password."""
    host = local_network.own_address() if lan else LOOPBACK
    password = local_network.new_password() if lan else None
    _treat_endings_as_ctrl_c()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        with meter() as progress:
            site = stack.enter_context(serving(gallery, port, host, password, model, progress))
        announce(f"petid is at {site.url} with the gallery {site.gallery}; Ctrl-C stops it")
        if password:
            announce(local_network.qr_code(site.url))
            announce("Sign in with your account." if site.has_accounts else f"Password: {password}")
            announce(
                "The browser will warn that it does not know the certificate. "
                f"Its SHA-256 fingerprint is {site.fingerprint}"
            )
        site.wait()


def launch_service(
    gallery: Place,
    host: str,
    port: int,
    public_url: str | None,
    announce: Callable[[str], None],
    model: str | None,
    meter: Meter,
) -> None:
    """Serve those who have an account, with a line for each request."""
    service = Service(PublicUrl.parse(public_url) if public_url else None, announce)
    _treat_endings_as_ctrl_c()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        with meter() as progress:
            site = stack.enter_context(serving(gallery, port, host, None, model, progress, service))
        known_as = f", for {service.public_url}," if public_url else ""
        announce(f"petid is at {site.url}{known_as} with the gallery {site.gallery}")
        if not site.has_accounts:
            announce("It has no account yet, so nobody can get in; `petid user add` makes one.")
        is_private = service.public_url.scheme == "https" if service.public_url else False
        if not is_private and host not in (LOOPBACK, "localhost", "::1"):
            announce("Passwords will cross the network unencrypted; put a TLS proxy in front.")
        site.wait()


def _treat_endings_as_ctrl_c() -> None:
    """So that a service manager, or closing the terminal, stops it cleanly too."""
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP"):
            ending = getattr(signal, name, None)  # Windows has no SIGHUP
            if ending and signal.getsignal(ending) == signal.SIG_DFL:  # nohup ignores it
                signal.signal(ending, signal.default_int_handler)
