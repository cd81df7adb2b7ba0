"""Missing values, categories, many classes and many features: the C code beside its peers."""

from benchmarks.c_peers.contest import contest
from benchmarks.c_peers.workloads import INPUTS


def run():
    yield from contest("c_inputs", INPUTS)
