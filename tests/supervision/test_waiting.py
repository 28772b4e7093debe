"""Clocks that jump back, and peers that are slow to answer."""

from robomem.clocks import ClockFollower
from robomem.errors import PeerLostError
from robomem.records import SECOND_NS
from robomem.retrying import until_answered


def test_nobody_waits_for_a_time_of_the_clock_before_its_jump():
    clock = ClockFollower(100 * SECOND_NS, jitter_ns=SECOND_NS)
    assert not clock.follow(99 * SECOND_NS)
    assert not clock.has_reached(100 * SECOND_NS)
    assert clock.follow(5 * SECOND_NS)
    assert [clock.has_reached(second * SECOND_NS) for second in (5, 6, 99, 102)] == [True, False, True, False]


def test_a_peer_is_asked_again_with_growing_pauses():
    answers, pauses, complaints = [PeerLostError("gone"), None, None, 0], [], []

    def ask():
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    assert until_answered(ask, pauses.append, complaints.append, "late", pauses_s=(2, 4), patience_s=-1) == 0
    assert (pauses, complaints) == ([2, 3, 4], ["gone", "late", "late"])
