import numpy as np

from gaitbench.api import Sighting, Video
from gaitbench.engine.stages.finding import packed, replay
from support.walkers import Walk


def test_kept_masks_are_small_and_come_back_as_they_were():
    masks = [*Walk(frames=5, size=(960, 540)).masks(), np.zeros((540, 960), np.uint8)]
    seen = (Sighting(n, mask, (0, 0, 1, 1), 1, mask.copy) for n, mask in enumerate(masks))
    kept = {name: np.asarray(column) for name, column in packed(seen).items()}
    assert kept["masks"].nbytes < np.count_nonzero(masks) / 5
    again = replay(kept, Video(lambda colour: iter(masks), 25), False)
    np.testing.assert_array_equal([sighting.mask() for sighting in again], masks)
