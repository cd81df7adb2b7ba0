"""The C# target: one static class for .NET 8 or later."""

from ..target import Target
from ..typed import PackagedOptions


class CSharpOptions(PackagedOptions):
    target = "csharp"


TARGET = Target("C#", CSharpOptions, (".cs",))
