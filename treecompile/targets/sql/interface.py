"""What a model's SQL reads and returns, by name."""

from dataclasses import dataclass

from ...model import Model
from ...model.errors import OptionError
from ..options import Options
from .dialects import Dialect
from .names import Names, check_columns
from .outputs import Layout


@dataclass(frozen=True)
class Interface:
    kept: list[str]
    outputs: list[str]
    """The Layout's names, changed where the engine could not hold them or tell them apart."""
    notes: list[str]

    @classmethod
    def of(cls, model: Model, options: Options, dialect: Dialect) -> "Interface":
        read = [model.features[index].name for index in model.forest.used_features]
        wanted = Layout.of(model, options.reasons).names
        names = Names(dialect)
        outputs = [names.claim(name) for name in wanted]
        notes = [
            f"{dialect.engines} cannot name a column {name!r} here, so it is {given!r}"
            for name, given in zip(wanted, outputs, strict=True)
            if name != given
        ]
        kept = list(dict.fromkeys(read if options.keep is None else options.keep))
        check_columns(read, dialect)
        check_columns(kept, dialect)
        for name in [name for name in kept if name in names]:
            if options.keep is not None:
                raise OptionError(f"--keep {name!r} has the name of an output column: leave it out")
            kept.remove(name)
            notes.append(f"the input {name!r} is not returned, as an output has its name")
        return cls(kept, outputs, notes)


def parameters(model: Model, dialect: Dialect) -> list[str]:
    """A function's parameters: one for every feature, whether the rules read it or not."""
    return [f"{dialect.parameter}{index + 1}" for index in range(len(model.features))]
