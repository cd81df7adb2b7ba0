"""This package imports scikit-learn estimators and Pipelines, from memory or from files.

This module, `files` and `kinds` do not import scikit-learn, which may not be installed.
"""
