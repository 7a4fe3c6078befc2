"""Run the app until it is interrupted."""

import signal
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

from petid.progress import Progress, silent
from petid.server import lan as local_network
from petid.server.server import LOOPBACK, serving
from petid.store.gallery import Place


def launch(
    gallery: Place,
    port: int | None,
    lan: bool,
    announce: Callable[[str], None],
    model: str | None = None,
    meter: Callable[[], AbstractContextManager[Progress]] = lambda: nullcontext(silent),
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
            announce(f"Password: {password}")
            announce(
                "The browser will warn that it does not know the certificate. "
                f"Its SHA-256 fingerprint is {site.fingerprint}"
            )
        site.wait()


def _treat_endings_as_ctrl_c() -> None:
    """So that closing the terminal removes the uploads too."""
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP"):
            ending = getattr(signal, name, None)  # Windows has no SIGHUP
            if ending and signal.getsignal(ending) == signal.SIG_DFL:  # nohup ignores it
                signal.signal(ending, signal.default_int_handler)
