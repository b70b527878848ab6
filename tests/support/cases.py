"""The oracle's random cases, as webdelta takes and answers them."""

from tests.support import oracle
from tests.support.site import write_mirror


def shape(one):
    return oracle.shape_of(one.bindings, ((link.source, link.target) for link in one.links))


def shapes(tuples):
    found = [shape(one) for one in tuples]
    assert len(found) == len(set(found))
    return set(found)


def take(tracker, name, folder, web):
    return tracker.snapshot(name, write_mirror(folder, web.markup()))


def matching_case(kind, seed):
    """Most random cases have matches; those that have none would prove little."""
    for attempt in range(100):
        rng, web, pattern = oracle.random_case(kind, f"{seed} {attempt}")
        if len(oracle.matches(web, pattern)) > 1 or seed == 0:
            return rng, web, pattern
    raise AssertionError("no case with a match")
