import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from hiveplay.executor import cancellation


def test_checked_items_all_arrive_in_order():
    assert list(cancellation.checked(range(40_000))) == list(range(40_000))


def test_an_endless_loop_in_c_stops_once_its_statement_is_cancelled():
    stop = threading.Event()

    def numbers():
        for number in count():
            if number == 100_000:
                stop.set()
            yield number

    with ThreadPoolExecutor(1, initializer=cancellation.obey, initargs=(stop,)) as pool:
        task = pool.submit(sum, cancellation.checked(numbers()))
        with pytest.raises(cancellation.Cancelled):
            task.result()
