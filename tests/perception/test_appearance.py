"""Which sets of tones are sides of one thing. A difference over 1.4 is another thing, whatever its size."""

import numpy as np
import pytest

from robomem.perception.tracking.appearance import appearance_of, difference

RED, GREEN, BLUE = (-0.45, 0.85, 0.2), (-0.3, -0.45, 0.1), (-0.4, -0.5, -1.3)


def side(*shares):
    return appearance_of(np.array([tone for tone, count in shares for _ in range(count)], np.float32))


@pytest.mark.parametrize(
    ("seen", "is_alike"),
    [
        (side((RED, 60), (GREEN, 40)), True),  # a strawberry's leaves
        (side((RED, 40), (GREEN, 60)), True),
        (side((RED, 10), (GREEN, 90)), False),
        (side((BLUE, 100)), False),
    ],
)
def test_a_side_may_show_a_further_colour(seen, is_alike):
    known = side((RED, 100))
    assert (difference(known, seen) < 1.4, difference(seen, known) < 1.4) == (is_alike, is_alike)
