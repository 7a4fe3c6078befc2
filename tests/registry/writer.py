"""Changes a gallery until killed, printing each change before it starts and once it is done."""

import sys
from itertools import count

from petid import Registry, draw_nose, open_model

gallery, first_dog, *folders = sys.argv[1:]
models = [open_model("nose", folder) for folder in folders]
with Registry(gallery) as registry:
    for number in count(int(first_dog), 2):
        dogs = []
        for dog in (number, number + 1):
            views = [draw_nose(dog, 0, side=96), draw_nose(dog, 1, side=96)]
            dogs.append(registry.enroll(f"dog{dog}", views, cropped=True, force=True).dog)
            print("enrolled", dogs[-1].id, flush=True)
        registry.gallery.merge(dogs[0].id, dogs[1].id)
        print("merged", dogs[1].id, flush=True)
        registry.reindex(models[number // 2 % 2])
        print("reindexed", "-", flush=True)
