"""Read labels from the ways in which photo sets are laid out on disk."""

from petid.datasets.layouts.boxes import BoxedPhoto, read_boxes
from petid.datasets.layouts.catdog import CatDogSet, read_catdog
from petid.datasets.layouts.enrolments import Enrolment, read_enrolments
from petid.datasets.layouts.noses import NosePhoto, read_noses
from petid.datasets.layouts.points import PointedPhoto, read_nose_points

__all__ = [
    "BoxedPhoto",
    "CatDogSet",
    "Enrolment",
    "NosePhoto",
    "PointedPhoto",
    "read_boxes",
    "read_catdog",
    "read_enrolments",
    "read_nose_points",
    "read_noses",
]
