"""Threads that come to the same step have it run once. No database is needed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from graphstore.errors import DatabaseUnreachableError
from graphstore.gatherer import Gatherer


def side_by_side(gatherer, step, items):
    with ThreadPoolExecutor(len(items)) as threads:
        return [threads.submit(gatherer.run, step, item) for item in items]


def test_full_groups_run_at_once_and_each_thread_gets_its_own_groups_result():
    found = [future.result() for future in side_by_side(Gatherer(5, 3600), sorted, range(15))]
    assert all(item in group for item, group in enumerate(found))
    assert sorted(map(len, set(map(tuple, found)))) == [5, 5, 5]


def test_a_group_that_does_not_fill_runs_when_its_time_is_up():
    assert Gatherer(5, 0.01).run(sorted, 7) == [7]


def test_only_the_item_at_fault_fails():
    def inverses(numbers):
        return {number: 1 / number for number in numbers}

    futures = side_by_side(Gatherer(3, 3600), inverses, [1, 0, 4])
    assert (futures[0].result(), futures[2].result()) == ({1: 1}, {4: 0.25})
    with pytest.raises(ZeroDivisionError):
        futures[1].result()


def test_a_step_that_may_have_gone_through_is_not_repeated():
    calls = []

    def cut_off(items):
        calls.append(items)
        raise DatabaseUnreachableError("The connection broke.")

    futures = side_by_side(Gatherer(3, 3600), cut_off, range(3))
    assert [type(future.exception()) for future in futures] == [DatabaseUnreachableError] * 3
    assert len(calls) == 1
