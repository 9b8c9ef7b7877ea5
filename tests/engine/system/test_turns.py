import threading

import pytest

from genie_tui.engine.errors import Stopped
from genie_tui.engine.system.turns import side_by_side


def test_work_that_waits_runs_at_once_and_answers_in_order():
    together = threading.Barrier(3)

    def meet(number):
        together.wait(30)
        return number * 2

    assert side_by_side(meet, range(6), 3) == [0, 2, 4, 6, 8, 10]


def test_an_error_reaches_the_caller_and_is_never_a_shorter_answer():
    def stop_at_one(number):
        if number == 1:
            raise Stopped
        return number

    with pytest.raises(Stopped):
        side_by_side(stop_at_one, range(5), 2)
