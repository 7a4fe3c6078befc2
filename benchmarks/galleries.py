"""Galleries to time against. Their dogs are drawn noses, multiplied by perturbing the features."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from petid import Registry, draw_nose, open_model
from petid.media.decode import encode_jpeg, resize
from petid.registry.context import GalleryContext
from petid.store import writes
from petid.store.gallery import Gallery

_DRAWN = 24


def fill(path: Path | str, dogs: int) -> None:
    with Registry(path) as registry:
        noses = [draw_nose(dog) for dog in range(_DRAWN)]
        seeds = [capture.to_store() for capture in registry.capture(noses, cropped=True)]
    features = np.array([np.frombuffer(s.derived.features, np.float16) for s in seeds], np.float32)
    spread, rng = features.std(0), np.random.default_rng(0)
    thumbnail = encode_jpeg(resize(noses[0], 32, 32))
    with Gallery(path) as gallery:
        context = GalleryContext.of(gallery, open_model("nose"), None)
        for start in range(0, dogs, 5000):
            with context.adding():
                for dog in range(start, min(dogs, start + 5000)):
                    seed = seeds[dog % _DRAWN]
                    moved = features[dog % _DRAWN] + spread * rng.standard_normal(len(spread), "f")
                    derived = replace(
                        seed.derived,
                        features=moved.astype(np.float16).tobytes(),
                        signature=rng.bytes(len(seed.derived.signature)),
                    )
                    photo = replace(seed, sha256=f"{dog:064x}", crop=thumbnail, derived=derived)
                    pet_id = writes.add_pet(
                        gallery.database, {"name": f"Perturbed drawn dog {dog}"}
                    )
                    writes.add_photos(gallery.database, pet_id, [photo])
