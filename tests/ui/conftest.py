"""One server and one browser for all the app's tests."""

import shutil
from contextlib import ExitStack

import pytest

from petid.registry.registry import Registry
from tests.ui.visitor import Visitor

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class App:
    """The running app, and its gallery as another program would open it."""

    def __init__(self, gallery):
        self.registry = Registry(gallery)
        self.gallery = self.registry.gallery
        self.running = ExitStack()

    def restart(self):
        from petid.server.server import serving

        self.running.close()
        self.site = self.running.enter_context(serving(self.gallery.path, port=0))


@pytest.fixture(scope="package")
def shared_app(tmp_path_factory):
    home = tmp_path_factory.mktemp("app")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setenv("PETID_HOME", str(home))
        app = App(home / "gallery.db")
        with app.registry, app.running:
            app.restart()
            yield app


@pytest.fixture
def app(shared_app):
    """With an empty gallery."""
    for dog in shared_app.gallery.dogs():
        shared_app.gallery.remove(dog.id)
    return shared_app


@pytest.fixture
def nose(tmp_path, write_nose):
    return lambda dog, view=0: write_nose(tmp_path / f"nose-{dog}-{view}.jpg", dog, view)


@pytest.fixture
def enrol(app, nose):
    def add(record, dog, views=(0, 1)):
        photos = [nose(dog, view) for view in views]
        return app.registry.enroll(record, photos, cropped=True, new=True, force=True).dog

    return add


@pytest.fixture(scope="package")
def camera_feed(tmp_path_factory):
    """What the browser's camera sees: white on the left, black on the right."""
    feed = tmp_path_factory.mktemp("camera") / "feed.y4m"
    frame = (b"\xeb" * 160 + b"\x10" * 160) * 240 + b"\x80" * (320 * 240 // 2)
    feed.write_bytes(b"YUV4MPEG2 W320 H240 F5:1 Ip A1:1 C420jpeg\nFRAME\n" + frame)
    return feed


@pytest.fixture(scope="package")
def browser(camera_feed):
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no Chromium on PATH")
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera_feed}",
    ]
    playwright.expect.set_options(timeout=60_000)  # the first photo may wait for a model to compile
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=QUIET_BROWSER + camera)


@pytest.fixture(scope="package")
def shared_visitor(browser):
    return Visitor(browser.new_page())


@pytest.fixture
def visitor(shared_visitor, app):
    """On a fresh page. Any test fails if the page tries to leave loopback."""
    shared_visitor.visit(app.site.url)
    yield shared_visitor
    assert shared_visitor.outside_requests == []
