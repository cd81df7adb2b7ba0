"""This package folds the preprocessing before a model into its splits. It knows no library.

An importer describes each feature of the final model as a Transform: one of the user's columns, and
the operations applied to it. `rewriting.fold` then makes every split test the column itself. To
support a new step, give its real function to Monotone, or to a function in `tabulation`. A step
that combines columns gives a formula, which later steps take as they would a column.
"""
