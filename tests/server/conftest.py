"""One `petid serve` for these tests, with an account and a client for each role."""

from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import httpx
import pytest

from petid import Registry, draw_nose
from petid.media.decode import encode_jpeg
from petid.store.accounts import ROLES


@pytest.fixture(scope="package")
def shared_service(tmp_path_factory, quick_nose_model):
    from petid.server.server import Service, serving

    home, log = tmp_path_factory.mktemp("service"), []
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("PETID_HOME", str(home))
        patch.setattr("petid.ui.workspace.Workspace.warm_up", lambda self: None)
        registry = stack.enter_context(Registry(home / "gallery.db", model=quick_nose_model))
        site = stack.enter_context(
            serving(home / "gallery.db", 0, model=quick_nose_model, service=Service(log=log.append))
        )

        def client(**headers):
            web = httpx.Client(base_url=site.url, headers=headers, trust_env=False, timeout=60)
            return stack.enter_context(web)

        clients = {"nobody": client()}
        for role in ROLES:
            registry.accounts.add(f"the {role}", role)
            token = registry.accounts.new_token(f"the {role}")
            clients[role] = client(Authorization=f"Bearer {token}")
        yield SimpleNamespace(site=site, registry=registry, log=log, client=client, **clients)


@pytest.fixture
def service(shared_service):
    """With no pets."""
    for pet in shared_service.registry.gallery.pets():
        shared_service.registry.gallery.remove(pet.id)
    return shared_service


@pytest.fixture(scope="package")
def files():
    """Drawn noses, each given as (dog, view), as the files of a request."""

    @cache
    def one(dog, view):
        return "photos", (f"{dog}-{view}.jpg", encode_jpeg(draw_nose(dog, view)))

    return lambda *noses: [one(*each) for each in noses]
