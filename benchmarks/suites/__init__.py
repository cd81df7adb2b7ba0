"""One module a suite. Its `run()` yields Tables."""
