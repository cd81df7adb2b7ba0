"""Lowering a Model to each language, and spelling it."""
