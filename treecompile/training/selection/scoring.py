"""Scoring a model's outputs on rows of the training table, and choosing a threshold from them."""

from dataclasses import replace

import numpy as np

from ...model import Model
from ...runtime.metrics import Evaluation, Predictions, compute_metrics
from ...support.arrays import Floats, Ints
from ..data import Dataset


def predictions_of(dataset: Dataset, rows: Ints, outputs: Floats) -> Predictions:
    """Pair the outputs for these rows with their labels and weights."""
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    predicted = outputs.argmax(axis=1) if dataset.classes else None
    return Predictions(dataset.labels[rows], outputs, predicted, weights, dataset.positive)


def outputs_of(model: Model, dataset: Dataset, rows: Ints) -> Floats:
    return model.outputs(model.scores(dataset.encoded(rows)))


def evaluate_rows(model: Model, dataset: Dataset, rows: Ints) -> Evaluation:
    """Compute the metrics that `evaluate` would give on these rows."""
    found = predictions_of(dataset, rows, outputs_of(model, dataset, rows))
    return compute_metrics(dataset.classes, replace(found, weights=np.ones(len(rows))))
