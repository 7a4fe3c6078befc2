"""Print the seconds that Ultralytics on OpenVINO takes for the photos listed in photos.txt.

It runs in the peers' environment. Its weights are untrained, and as quick as trained ones.
"""

import os
import sys
import time
from itertools import islice
from pathlib import Path


def main(threads: str) -> None:
    os.environ |= {
        "OMP_NUM_THREADS": threads,  # else it sets 1
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_VERBOSE": "false",
        "YOLO_CONFIG_DIR": str(Path.cwd()),
        "OPENVINO_TELEMETRY_OPTOUT": "1",
    }
    from ultralytics import YOLO

    network = YOLO(YOLO("yolo26n-cls.yaml").export(format="openvino", imgsz=224), task="classify")
    for most in (16, None):  # the first round warms it up
        began = time.perf_counter()
        for _ in islice(network.predict("photos.txt", imgsz=224, stream=True, verbose=False), most):
            pass
    print(time.perf_counter() - began)


if __name__ == "__main__":
    main(sys.argv[1])
