import pickle

from petid.reasons import Reason


def test_a_reason_reads_as_text_and_is_reworded_by_its_code():
    reason = pickle.loads(pickle.dumps(Reason("taken", "the chip is {pet}'s", pet="{Max}")))
    assert (reason, reason.code) == ("the chip is {Max}'s", "taken")
    assert reason.worded({"taken": "{plain}; open {pet}"}) == "the chip is {Max}'s; open {Max}"
    assert reason.worded({}) == reason
