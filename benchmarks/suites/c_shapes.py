"""Deep, large and symmetric trees: the C code beside its peers."""

from benchmarks.c_peers.contest import contest
from benchmarks.c_peers.workloads import SHAPES


def run():
    yield from contest("c_shapes", SHAPES)
