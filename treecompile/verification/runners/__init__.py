"""Runners really execute generated code. Each has `run(job) -> list[Outcome]`."""
