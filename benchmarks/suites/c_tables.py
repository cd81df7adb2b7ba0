"""Boosted trees on three real tables: the C code beside its peers."""

from benchmarks.c_peers.contest import contest
from benchmarks.c_peers.workloads import TABLES


def run():
    yield from contest("c_tables", TABLES)
