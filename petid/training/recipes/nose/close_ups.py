"""Real noses, too small to show ridges, given drawn ones and photographed again."""

import numpy as np

from petid.datasets import drawn
from petid.media.decode import Pixels, resize

SURROUND = 2.0  # side of a picture of a found nose, in nose widths


def close_ups(nose: Pixels, rng: np.random.Generator, count: int, side: int) -> list[Pixels]:
    """Views of one skin, each with its own pose and light."""
    rim = round(len(nose) * (1 - 1 / SURROUND) / 2)
    colour = resize(nose[rim:-rim, rim:-rim], drawn.SIDE, drawn.SIDE).astype(np.float32) / 255
    skin = drawn.draw_skin(rng, int(rng.integers(2**31)))
    bare = np.clip(skin.dome * 3, 0, 1) * np.clip(colour.mean(2) * 8, 0, 1)
    ridges = drawn.draw_ridges(rng) * bare * float(rng.uniform(0.2, 1))
    skin = drawn.Skin(colour, skin.dome * 0.4, ridges, bare * 0.5)
    lights = ((rng.normal((0, -0.3), 0.3), rng.uniform(0, 0.7)) for _ in range(count))
    return [
        drawn.photograph(drawn.shine_on(skin, *light), drawn.pose(skin, rng, side))
        for light in lights
    ]
