from pathlib import Path

import numpy as np
import pytest
import torch

from petid import TrainOptions
from petid.training.row_files import RowFile
from petid.training.run import Run


def filled(identity, value, resume, fail=False):
    run = Run(TrainOptions(resume=resume), Path("model"), torch.device("cpu"))
    run.checkpoints.mkdir(exist_ok=True)

    def rows():
        yield (np.full(2, value),)
        if fail:
            raise KeyboardInterrupt
        yield (np.full(2, value),)

    return RowFile.fill(identity, 2, rows(), run)[0](1).tolist()


def test_only_a_resumed_run_on_the_same_photos_reuses_rows():
    assert filled("photos", 1, resume=False) == [1, 1]
    assert filled("photos", 2, resume=True) == [1, 1]
    assert filled("other photos", 3, resume=True) == [3, 3]
    assert filled("photos", 4, resume=False) == [4, 4]


def test_an_interrupted_file_is_not_reused():
    with pytest.raises(KeyboardInterrupt):
        filled("photos", 1, resume=False, fail=True)
    assert filled("photos", 2, resume=True) == [2, 2]
