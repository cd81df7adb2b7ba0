"""Nested pipelines are flattened into their steps, in the order in which they run at prediction."""

from typing import Any

from ...support.errors import ModelError
from .kinds import kind_of, name_of


def named_steps(fitted: Any, path: str = "") -> list[tuple[str, Any]]:
    """Return each step with its full name as `set_params` has it, such as "prepare__log".

    A search gives its best estimator. "passthrough" and samplers do nothing, and are left out.
    """
    steps, pending = [], [(path, fitted)]
    while pending:
        path, step = pending.pop()
        match kind_of(step, ("Pipeline", "BaseSearchCV", "FrozenEstimator")):
            case "Pipeline":
                skips_samplers = hasattr(type(step), "fit_resample")  # imbalanced-learn's does
                pending += [
                    (joined(path, name), each)
                    for name, each in reversed(step.steps)
                    if not (skips_samplers and hasattr(each, "fit_resample"))
                ]
            case "BaseSearchCV":
                if not hasattr(step, "best_estimator_"):
                    raise ModelError(
                        f"the {name_of(step)} has no best estimator: fit it with refit=True"
                    )
                pending.append((path, step.best_estimator_))
            case "FrozenEstimator":
                pending.append((path, step.estimator))
            case _ if step is not None and not isinstance(step, str):
                steps.append((path, step))
    return steps


def flatten(fitted: Any) -> list[Any]:
    return [step for _, step in named_steps(fitted)]


def joined(path: str, name: str) -> str:
    return f"{path}__{name}" if path else name
