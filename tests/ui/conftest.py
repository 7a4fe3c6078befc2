"""One server and one browser for all the app's tests."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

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

    def __init__(self, gallery, model):
        self.model = model
        self.registry = Registry(gallery, model=model)
        self.gallery = self.registry.gallery
        self.running = ExitStack()
        self.port = 0

    def restart(self):
        """At the same address, with nothing in memory and no uploads."""
        from petid.server.server import serving

        self.running.close()
        site = serving(self.gallery.path, self.port, model=self.model)
        self.site = self.running.enter_context(site)
        self.port = urlsplit(self.site.url).port


@pytest.fixture(scope="package")
def shared_app(tmp_path_factory, quick_nose_model):
    home = tmp_path_factory.mktemp("app")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setenv("PETID_HOME", str(home))
        patch.setattr("petid.ui.workspace.Workspace.warm_up", lambda self: None)
        app = App(home / "gallery.db", quick_nose_model)
        with app.registry, app.running:
            app.restart()
            yield app


@pytest.fixture
def app(shared_app):
    """With an empty gallery."""
    for pet in shared_app.gallery.pets():
        shared_app.gallery.remove(pet.id)
    return shared_app


@pytest.fixture(scope="package")
def nose(tmp_path_factory, write_nose):
    folder = tmp_path_factory.mktemp("noses")
    return cache(lambda dog, view=0: write_nose(folder / f"nose-{dog}-{view}.jpg", dog, view))


@pytest.fixture(scope="package")
def enrol(shared_app, nose):
    """Enrol views of a drawn dog or, with no dog, a record alone."""
    registry = shared_app.registry
    capture = cache(lambda dog, view: registry.capture(nose(dog, view))[0])

    def add(record, dog=None, views=(0, 1)):
        photos = [capture(dog, view) for view in views if dog]
        return registry.enroll(record, photos, new=True, force=True).dog

    return add


@pytest.fixture
def unsure(monkeypatch):
    """Every search ends in `review`, whichever drawn noses today's thresholds would give it to."""
    match = Registry.match

    def review(*given, **options):
        return (replace(row, verdict="review") for row in match(*given, **options))

    monkeypatch.setattr(Registry, "match", review)


@pytest.fixture(scope="package")
def camera_feed(tmp_path_factory):
    """What the browser's camera sees: white on the left, black on the right."""
    feed = tmp_path_factory.mktemp("camera") / "feed.y4m"
    frame = (b"\xeb" * 160 + b"\x10" * 160) * 240 + b"\x80" * (320 * 240 // 2)
    feed.write_bytes(b"YUV4MPEG2 W320 H240 F5:1 Ip A1:1 C420jpeg\nFRAME\n" + frame)
    return feed


@pytest.fixture(scope="package")
def browser(camera_feed):
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("install Chromium (apt install chromium) to run the browser tests")
    camera = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera_feed}",
    ]
    expect.set_options(timeout=20_000)  # the first photo may wait for a model to compile
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=QUIET_BROWSER + camera)


@pytest.fixture(scope="package")
def browser_profile(browser):
    """Shared, so that Gradio's scripts are fetched and compiled once."""
    return browser.new_context(viewport={"width": 1280, "height": 900})


@pytest.fixture
def visitor(browser_profile, app):
    """In a new tab. Any test fails if the page tries to leave loopback, or a script fails."""
    visitor = Visitor(browser_profile.new_page(), app.site.url)
    yield visitor
    browser_profile.set_offline(False)
    visitor.page.close()
    assert visitor.faults == []
