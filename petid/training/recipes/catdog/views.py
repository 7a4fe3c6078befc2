"""Random views of a batch that is already on the device."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_WHOLE_SHARE, _LEAST_SIDE = 0.7, 0.55  # the other views are closer crops
_TURNED_SHARE, _GREY_SHARE, _TINTED_SHARE = 0.08, 0.08, 0.15
_MOST_TILT = math.radians(12)


def _between(low: float, high: float, like: Tensor, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(len(like), *shape, device=like.device)


def _chance(share: float, like: Tensor, *shape: int) -> Tensor:
    return _between(0, 1, like, *shape) < share


def _reframed(photos: Tensor, size: int) -> Tensor:
    """N × 3 × H × W floats, cropped, stretched, mirrored and turned, each in its own way."""
    side = torch.where(
        _chance(_WHOLE_SHARE, photos, 1),
        _between(0.75, 1.1, photos, 1),
        _between(_LEAST_SIDE, 0.75, photos, 1),
    )
    sides = (side * _between(-0.2, 0.2, photos, 2).exp()).clamp(max=1)
    centre = (1 - sides) * _between(-1, 1, photos, 2)
    quarters = _between(1, 4, photos).floor() * _chance(_TURNED_SHARE, photos)
    angle = quarters * math.pi / 2 + _between(-_MOST_TILT, _MOST_TILT, photos) * _chance(
        0.5, photos
    )
    mirror = 1 - 2 * _chance(0.5, photos).float()
    turn = torch.stack([angle.cos() * mirror, -angle.sin(), angle.sin() * mirror, angle.cos()], 1)
    affine = torch.cat([sides[..., None] * turn.view(-1, 2, 2), centre[..., None]], 2)
    grid = functional.affine_grid(affine, [len(photos), 3, size, size], align_corners=False)
    return functional.grid_sample(photos, grid, padding_mode="reflection", align_corners=False)


def varied(photos: Tensor, size: int) -> Tensor:
    """Reframed, and in other light. Values are from 0 to 255."""
    views, each = _reframed(photos, size), (1, 1, 1)
    grey = views.mean(1, keepdim=True)
    colour = _between(0.6, 1.4, views, *each) * ~_chance(_GREY_SHARE, views, *each)
    tint = _between(-1, 1, views, 3, 1, 1) * (0.06 + 0.4 * _chance(_TINTED_SHARE, views, *each))
    views = torch.lerp(grey, views, colour) * (tint + _between(-0.35, 0.25, views, *each)).exp()
    views = torch.lerp(views.mean((1, 2, 3), keepdim=True), views, _between(0.7, 1.3, views, *each))
    return views.clamp(0, 255)
