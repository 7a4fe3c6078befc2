"""The augmentations of the recipes. Each takes and gives a square photo."""

import albumentations as A
import cv2


def pet_views(size: int) -> A.Compose:
    return A.Compose(
        [
            A.RandomResizedCrop((size, size), scale=(0.7, 1)),
            A.HorizontalFlip(),
            A.RandomBrightnessContrast(),
        ]
    )


def cameras(size: int) -> A.Compose:
    """Other light and worse cameras."""
    return A.Compose(
        [
            A.RandomBrightnessContrast((-0.12, 0.12), (-0.4, 0.5), p=0.8),
            A.RandomGamma((65, 150), p=0.5),
            A.RGBShift(18, 18, 18, p=0.5),
            A.ToGray(p=0.1),
            A.OneOf(
                [
                    A.GaussianBlur(sigma_limit=(0.5, size / 110)),
                    A.MotionBlur((3, 7)),
                    A.Downscale(
                        (0.35, 0.8), {"downscale": cv2.INTER_AREA, "upscale": cv2.INTER_CUBIC}
                    ),
                ],
                p=0.35,
            ),
            A.ImageCompression(quality_range=(40, 90), p=0.2),
        ]
    )


def nose_views(size: int) -> A.Compose:
    """Other poses too. Never a flip: a mirrored nose is another nose."""
    return A.Compose(
        [
            A.Affine(
                scale=(0.88, 1.18),
                translate_percent=(-0.07, 0.07),
                rotate=(-14, 14),
                shear=(-7, 7),
                keep_ratio=False,
                border_mode=cv2.BORDER_REPLICATE,
                p=0.9,
            ),
            *cameras(size).transforms,
            A.CoarseDropout((1, 1), (0.1, 0.35), (0.1, 0.35), fill=100, p=0.25),
        ]
    )


def other_poses(size: int) -> A.Compose:
    """For a whole pet, whose other side is much like this one."""
    pose = A.Affine(scale=(0.9, 1.3), rotate=(-70, 70), shear=(-15, 15), p=1)
    return A.Compose([A.HorizontalFlip(), pose, *cameras(max(size, 110)).transforms])


def published_nose_views(size: int) -> A.Compose:
    return A.Compose([A.ColorJitter(p=1), A.HorizontalFlip()])


def unchanged(size: int) -> A.Compose:
    return A.Compose([])
