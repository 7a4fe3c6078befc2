"""Stand-in photos whose bytes can be searched for, and work to do on a gallery."""

import time
from hashlib import sha256

from petid.registry.editing import EditableGallery
from petid.store import writes
from petid.store.records import Derived, Images, NewPhoto, Record


class Gallery(EditableGallery):
    """Takes photos that no model has seen."""

    def add_dog(self, record, photos=()):
        with self.transaction():
            pet_id = writes.add_pet(self.database, record.values)
            self.add_photos(pet_id, photos)
            return self.pet(pet_id)

    def add_photos(self, pet_id, photos):
        with self.transaction():
            return writes.add_photos(self.database, self.pet(pet_id).id, photos)


def derive(images):
    crops = [each.crop for each in images]
    return [Derived(b"features" + crop, b"ridges" + crop * 3, crop[-40:]) for crop in crops]


def photo(label, *, whole=True, repeats=200):
    mark = f"<{label}>".encode()
    crop = b"\x89PNG" + mark * repeats
    picture = b"\xff\xd8" + mark * repeats * 2 if whole else None
    digest = sha256(mark).hexdigest()
    return NewPhoto(
        digest, f"{label}.jpg", (1, 2, 30, 40), picture, crop, *derive([Images(crop, picture)])
    )


def contents(gallery):
    with gallery.snapshot():
        ids = [member[0] for member in gallery.derived.members()]
        return {
            "dogs": [
                (dog, gallery.photos(dog.id), gallery.history(dog.id), gallery.last_merged(dog.id))
                for dog in gallery.dogs()
            ],
            "images": [(gallery.picture(i), gallery.crop(i)) for i in ids],
            "members": gallery.derived.members(),
            "derived": (gallery.derived.features(ids), gallery.derived.ridges(ids)),
        }


def opened(path, work, *arguments):
    with Gallery(path, create=True) as gallery:
        return work(gallery, *arguments)


def write_dogs(gallery, prefix):
    """Leave ten dogs of two photos each, by way of merges and a removal."""
    gallery.remove(gallery.add_dog(Record(prefix), [photo(prefix)]).id)
    pairs = (
        [gallery.add_dog(Record(prefix), [photo(f"{prefix}{n}{half}")]).id for half in "xy"]
        for n in range(10)
    )
    return [gallery.merge(*pair) for pair in pairs]


def count_torn_reads(gallery):
    torn = 0
    for _ in range(60):
        with gallery.snapshot():
            torn += sum(dog.photos for dog in gallery.dogs()) != len(gallery.derived.members())
        time.sleep(0.005)  # to last about as long as the writers
    return torn
