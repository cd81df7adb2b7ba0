"""This package *traces* a step written with pandas and NumPy: it runs it on symbolic columns.

A symbolic table has one row, and each cell is a Value: the Transform that computes it. The table
has only methods whose meaning is known, and each works on a single row. Anything else is refused.
Python code can still mislead a tracer, so `verification.imports` checks the result on real rows.
"""
