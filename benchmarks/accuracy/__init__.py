"""The public tables, the peers and the score that the accuracy suites share."""
