from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from petid.models.folder import Model, grouped


def test_models_says_why_a_trained_model_is_not_in_use_and_switches(app, visitor, enrol, request):
    enrol("Bella", 1, [0])
    app.model.save(Path("weights/nose"))
    arrays = Model.load(Path("weights/nose"))._arrays | grouped("mark", {"a": np.ones(1)})
    trained = Model(replace(app.model.card, recipe="ours"), arrays)
    trained.save(Path("weights/nose"))
    request.addfinalizer(lambda: app.registry.reindex(app.model))

    visitor.visit("models")
    visitor.sees(f"Nose model {app.model.card.fingerprint[:8]} is in use")
    visitor.sees("A gallery that has photos keeps its model until you switch")
    visitor.sees("The model trained here is not in use")
    expect(visitor.page.get_by_alt_text("Training curves").first).to_be_visible()
    visitor.click("Switch to the model trained here")
    visitor.sees("is now in use, and has described 1 photo")
    visitor.sees(f"Nose model {trained.card.fingerprint[:8]} is in use")
    assert app.registry.model.card.fingerprint == trained.card.fingerprint
