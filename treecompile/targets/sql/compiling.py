"""Rewriting a large value for an engine that compiles each expression to machine code."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from .dialect import SqlDialect
from .names import NameScope
from .nodes import NULL, Call, Case, Identifier, Infix, Literal, Node, Pattern, apply, walk

FEW_TESTS = 200
"""A model with up to this many tests is cheap to plan, and needs no hints for the engine."""
_METHOD_ITEMS = 1200  # names and constants, which take well under the 64 KiB that Java allows
_LONGEST_RUN = 150  # the terms or branches in one method
_SUM_OF_ARRAYS = "reduce(flatten(ARRAY[\n  {items}\n]), 0e0, (sum, x) -> sum + x, sum -> sum)"


def without_jit(value: Node, dialect: SqlDialect) -> Node:
    """Hide a large value from PostgreSQL's JIT, which would spend seconds on compiling it."""
    if not dialect.plan.no_jit:
        return value
    counts = accumulate(len(each.branches) for each in walk(value) if isinstance(each, Case))
    return apply(dialect.plan.no_jit, value) if any(x > FEW_TESTS for x in counts) else value


def in_small_methods(value: Node, dialect: SqlDialect) -> Node:
    """Split a large value into lambdas. Trino compiles each to a Java method of limited size."""
    if not dialect.plan.own_method or _size(value) <= _METHOD_ITEMS:
        return value
    taken = (each.name for each in walk(value) if isinstance(each, Identifier))
    return _Splitter(dialect, Identifier(NameScope(dialect, taken).claim("z"))).split(value)[0]


class _Splitter:
    def __init__(self, dialect: SqlDialect, unused: Identifier) -> None:
        self.dialect, self.unused = dialect, unused

    def split(self, node: Node) -> tuple[Node, int]:
        """Return the value after splitting, and the size of what stays in the enclosing method."""
        if isinstance(node, Case):
            return self._split_case(node)
        if isinstance(node, Call):
            arguments = [self._part(each, len(node.arguments)) for each in node.arguments]
            return Call(node.function, [x for x, _ in arguments]), sum(x for _, x in arguments)
        if not isinstance(node, Infix):
            return node, _size(node)
        operands, sizes = zip(*map(self.split, node.operands), strict=True)
        if node.operator != "+" or sum(sizes) <= _METHOD_ITEMS:
            return Infix(node.operator, operands), sum(sizes)
        # Each lambda gives an array of some terms, so that they are still added in their order.
        groups = (list(operands[each]) for each in _slices(sizes))
        arrays = [self._apart(Pattern("ARRAY[{items}]", {"items": each})) for each in groups]
        return Pattern(_SUM_OF_ARRAYS, {"items": arrays}), len(arrays)

    def _split_case(self, node: Case) -> tuple[Node, int]:
        parts = [(*self._part(test), *self._part(result)) for test, result in node.branches]
        otherwise, size = self._part(node.otherwise) if node.otherwise else (None, 0)
        subject, added = self._part(node.subject) if node.subject else (None, 0)
        sizes, size = [first + second for _, first, _, second in parts], size + added
        branches = [(test, result) for test, _, result, _ in parts]
        whole = node._replace(branches=branches, otherwise=otherwise, subject=subject)
        slices = _slices(sizes)
        if len(slices) == 1 or not all(_is_never_null(result) for _, result in node.branches):
            return whole, sum(sizes) + size
        # A long chain would overflow the stack, so its pieces stand side by side.
        pieces = (whole._replace(branches=whole.branches[each], otherwise=None) for each in slices)
        return Call("COALESCE", [*map(self._apart, pieces), otherwise or NULL]), len(slices) + size

    def _part(self, node: Node, parts: int = 2) -> tuple[Node, int]:
        """Split one of `parts` parts, and move it to a lambda if it takes more than its share."""
        node, size = self.split(node)
        return (self._apart(node), 1) if size > max(1, _METHOD_ITEMS // parts) else (node, size)

    def _apart(self, value: Node) -> Node:
        return apply(self.dialect.plan.own_method, value, unused=self.unused)


def _size(node: Node) -> int:
    """Count the names and constants of a node. A pattern may print an argument several times."""
    if not isinstance(node, Pattern):
        return 1 if isinstance(node, Identifier | Literal) else sum(map(_size, _children(node)))
    return 1 + sum(
        node.text.count(f"{{{key}}}") * sum(map(_size, x if isinstance(x, list) else [x]))
        for key, x in node.arguments.items()
    )


def _children(item: object) -> Iterator[Node]:
    for each in item if isinstance(item, tuple | list) else ():
        yield from [each] if isinstance(each, Node) else _children(each)


def _slices(sizes: Sequence[int]) -> list[slice]:
    """Group neighbouring items so that each group fits in one method."""
    starts, filled = [0], 0
    for at, size in enumerate(sizes):
        if at and (filled + size > _METHOD_ITEMS or at - starts[-1] == _LONGEST_RUN):
            starts.append(at)
            filled = 0
        filled += size
    return list(map(slice, starts, [*starts[1:], None]))


def _is_never_null(node: Node | None) -> bool:
    if isinstance(node, Case):
        return all(map(_is_never_null, [node.otherwise, *(x for _, x in node.branches)]))
    return isinstance(node, Literal) and node.value is not None
