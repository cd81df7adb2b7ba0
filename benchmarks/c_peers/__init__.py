"""The models, the peers and the race that the C suites share."""
