"""Generated C# beside m2cgen's, one row at a time."""

from functools import partial

from ..typed import race

run = partial(race, "csharp")
