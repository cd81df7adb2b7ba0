"""The split search of all algorithms. It searches many nodes in each NumPy call.

A *sample* is a row of the table in one node. A *cut* divides a node's sorted samples in two. The
*gain* of a split is its decrease in impurity, times the node's weight. Features are searched in
*blocks*, and a block's gains have one segment for each feature and node, in that order.

Boosting scores splits by `gradients`, and keeps `full_histograms` from one level to the next.
"""
