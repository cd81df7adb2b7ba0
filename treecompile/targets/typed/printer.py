"""Printing a Program with a typed language's templates."""

from collections import defaultdict
from itertools import chain
from typing import Any

from ...analysis.reasons import rule_texts
from ...lowering.program import Program
from ...lowering.tables import uses_tables, word_tables
from ...model import grammar
from ..rendering import render
from ..target import Generated
from .head import HeadStatements
from .language import LONGEST_LITERAL, Language
from .row import MOST_NAMES, Row
from .rules import RuleFunctions
from .tables import NumberTable, column_tables, formula_tables, node_tables, rule_tables

_FEW_SPLITS = 300  # Up to this many splits, if statements are faster than masks.
_TREES_PER_TEST, _TESTS_PER_LOOKUP = 12, 8
_MOST_PLAIN_ITEMS = 1000  # A Java class must build its arrays in one method of limited size.
_PARSED_TYPES = ("number", "boolean", "date")
_A_DATE = "a date such as 2024-03-01 09:30, in UTC or with no zone"


def print_typed(program: Program, language: Language, **context: Any) -> Generated:
    """`context` holds what only this language's templates need."""
    model, forest = program.model, program.model.forest
    row, head, rules, words = Row(program, language), HeadStatements(program, language), None, None
    if uses_tables(program, _FEW_SPLITS) and len(forest.splits):
        words = word_tables(program, 64, _TREES_PER_TEST, _TESTS_PER_LOOKUP)
        tables = list(node_tables(program, row, words))
    else:
        rules = RuleFunctions(program, language, row)
        tables = list(rule_tables(program, rules))
    tables += formula_tables(program)

    text_tables = list(column_tables(model.columns))
    classes, rule_list = list(map(str, model.classes)), rule_texts(model) if program.reasons else []
    texts = [*(text for x in text_tables for text in chain(*x.rows)), *classes, *rule_list]
    needs = _needs(program, head, rules, tables, texts) | {x.name for x in text_tables}
    heading = filter(None, [program.summary, program.unit_note])
    source = render(
        language.template,
        **context,
        program=program,
        model=model,
        forest=forest,
        lang=language,
        needs=needs,
        heading="\n".join(f"// {language.comment(line)}" for line in heading),
        n_columns=len(model.columns),
        classes=classes,
        rule_texts=rule_list,
        row=row,
        head=head,
        rules=rules,
        words=words,
        tables=tables,
        text_tables=text_tables,
        functions=[*row.derive_functions, *row.formulas(), *(rules.functions() if rules else ())],
        only_addition=rules and rules.only_addition,
        parsed=[x for x in _PARSED_TYPES if x in needs],
        a_date=_A_DATE,
        grammar=grammar,
        number_words=_number_words(language),
        has_base=any(model.base) or model.n_scores == 1,
        outputs_summary="the probability of each class" if classes else "the predicted values",
    )
    note = f"there is no Input record, because the model reads over {MOST_NAMES:,} columns"
    return Generated(source, notes=(note,) if model.used_columns and not row.fields else ())


def _needs(
    program: Program,
    head: HeadStatements,
    rules: RuleFunctions | None,
    tables: list[NumberTable],
    texts: list[str],
) -> set[str]:
    """Return the operations, column types, tables and helpers that the templates must define."""
    needs = head.operations | program.operations(program.formulas)
    for function in program.derivation.functions.values():
        needs |= program.operations(function.steps)
    needs |= {table.name for table in tables} | {column.type for column in program.model.columns}
    helpers = {
        "refusal": needs & {"number", "date"},
        "lower_case": needs & {"number", "boolean"},
        "argmax": "highest" in needs,
        "rank": not all(table.is_flat for table in tables),
        "index_of": needs & {"category_sets", "lookup_keys"},
        "side": needs & {"split_nodes", "split_sets"},
        "add_leaf": rules.returns_number if rules else program.model.n_scores > 1,
        "constant_test": rules and rules.has_constant_test,
        "packed": sum(table.size for table in tables) > _MOST_PLAIN_ITEMS,
        "joined": len(texts) > 2 * _MOST_PLAIN_ITEMS or max(map(len, texts)) > LONGEST_LITERAL,
    }
    return needs | {name for name, is_needed in helpers.items() if is_needed}


def _number_words(language: Language) -> dict[str, list[str]]:
    """Return the words that a numeric column accepts, by the literal of their value."""
    words = defaultdict(list)
    for word, value in grammar.NUMBER_WORDS.items():
        words[language.syntax.literal(value)].append(word)
    return words
