"""Parses M by recursive descent. A query that cannot be parsed becomes `Unreadable`, and the others are still read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NoReturn, TypeVar

from lakegate.scanner.items.power_query import syntax
from lakegate.scanner.items.power_query.syntax import Literal, Name, Node, Operation, Unreadable
from lakegate.scanner.items.power_query.tokens import Token, tokenize
from lakegate.scanner.limits import MAX_FORMULA_LENGTH, MAX_NESTING
from lakegate.scanner.located_text import LocatedText

T = TypeVar("T")

_LEVELS = ("??", "or", "and", "is", "as", "= <>", "< > <= >=", "+ - &", "* /", "meta")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_CONSTANTS = {"true": True, "false": False, "null": None}
_KEYWORDS = frozenset("and as each else error if in is let meta not or otherwise section shared then try type".split())
_PRIMITIVE_TYPES = frozenset(
    """
    any anynonnull binary date datetime datetimezone duration function list logical none null number record table text
    time type
    """.split()
)
_TOO_LONG = f"the M is longer than {MAX_FORMULA_LENGTH:,} characters"


class _ParseError(Exception):
    def __init__(self, node: Unreadable) -> None:
        self.node = node


def parse_expression(source: LocatedText) -> Node:
    if len(source) > MAX_FORMULA_LENGTH:
        return Unreadable(source.locate(0), _TOO_LONG)
    return _Parser(source, tokenize(source)).rest()


def parse_section(source: LocatedText) -> syntax.Section:
    """Parses a document of queries, such as `mashup.pq`. A semicolon only ever ends a query."""
    header: Node = syntax.Record(source.locate(0), {})
    if len(source) > MAX_FORMULA_LENGTH:
        return syntax.Section(header, [], [Unreadable(header.at, _TOO_LONG)])
    members, unreadable = [], []
    for is_end, tokens in groupby(tokenize(source), lambda token: token.written == ";"):
        parser = _Parser(source, list(tokens))
        try:
            attributes = parser.attributes()
            if parser.accept("section"):
                header = attributes
            elif not is_end:
                members.append(parser.member(attributes))
        except _ParseError as error:
            unreadable.append(error.node)
    return syntax.Section(header, members, unreadable)


class _Parser:
    def __init__(self, source: LocatedText, tokens: list[Token]) -> None:
        self._source, self._position, self._depth = source, 0, 0
        self._tokens = [*tokens, Token("end", "", len(source), tokens[-1].at if tokens else source.locate(0))]

    def attributes(self) -> Node:
        return self._primary() if self._peek().written == "[" else syntax.Record(self._peek().at, {})

    def member(self, attributes: Node) -> syntax.Member:
        self.accept("shared")
        at, name = self._peek().at, self._name()
        self._expect("=")
        return syntax.Member(name, at, attributes, self.rest())

    def rest(self) -> Node:
        try:
            node = self._expression()
            return node if self._peek().kind == "end" else self._fail("the end of the query")
        except _ParseError as error:
            return error.node

    def accept(self, written: str) -> bool:
        is_next = self._tokens[self._position].written == written
        self._position += is_next
        return is_next

    def _expression(self, lowest: int = 0) -> Node:
        """Takes operators of at least this precedence. A run of one operator is one node, so the tree stays shallow."""
        with self._nested():
            left = self._operand()
            while (level := _PRECEDENCE.get((token := self._peek()).written, -1)) >= lowest:
                operands = [left]
                while self.accept(token.written):
                    operands.append(self._type() if token.written in ("is", "as") else self._expression(level + 1))
                left = left if token.written in ("as", "meta") else Operation(token.at, token.written, tuple(operands))
            return left

    def _operand(self) -> Node:
        at = self._peek().at
        if self.accept("let"):
            return syntax.Let(at, dict(self._separated(self._step, "in")), self._expression())
        if self.accept("each"):
            return syntax.Function(at, ("_",), self._expression())
        if self.accept("type"):
            return self._type()
        if self.accept("try"):
            tried = self._expression()
            has_fallback = self.accept("otherwise") or self.accept("catch")
            return Operation(at, "try", (tried, self._expression()) if has_fallback else (tried,))
        if self._peek().written == "if":
            return self._conditional()
        if self._peek().written in ("not", "-", "+", "error"):
            operator = self._next().written
            return Operation(at, operator, (self._expression(0 if operator == "error" else len(_LEVELS)),))
        return self._function() if self._is_function() else self._with_suffixes(self._primary())

    def _conditional(self) -> Node:
        at, operands = self._peek().at, []
        while self.accept("if"):
            for keyword in ("then", "else"):
                operands.append(self._expression())
                self._expect(keyword)
        return Operation(at, "if", (*operands, self._expression()))

    def _is_function(self) -> bool:
        if self._peek().written != "(":
            return False
        ahead = 1
        while self._peek(ahead).kind in ("word", "quoted") or self._peek(ahead).written == ",":
            ahead += 1
        closing, *after = (self._peek(ahead + more).written for more in range(5))
        return closing == ")" and (after[0] == "=>" or (after[0] == "as" and "=>" in after[2:]))

    def _function(self) -> Node:
        at, parameters = self._peek().at, self._signature()
        self._expect("=>")
        return syntax.Function(at, parameters, self._expression())

    def _signature(self) -> tuple[str, ...]:
        self._expect("(")
        parameters = tuple(self._separated(self._parameter, ")"))
        if self.accept("as"):
            self._type()
        return parameters

    def _parameter(self) -> str:
        self._skip_optional()
        name = self._name()
        if self.accept("as"):
            self._type()
        return name

    def _primary(self) -> Node:
        token = self._peek()
        if token.kind == "text":
            return Literal(token.at, self._next().value)
        if token.kind == "number":
            return Literal(token.at, _number(self._next().written))
        if token.written in _CONSTANTS:
            return Literal(token.at, _CONSTANTS[self._next().written])
        if self.accept("..."):
            return Operation(token.at, "error", ())
        if self.accept("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if self.accept("{"):
            return Operation(token.at, "list", tuple(self._separated(self._list_item, "}")))
        if self.accept("["):
            if self._peek().written == "]" or self._peek(self._field_length()).written == "=":
                return syntax.Record(token.at, dict(self._separated(self._record_field, "]")))
            return self._selection(Name(token.at, "_"))
        self.accept("@")
        return Name(token.at, self._name())

    def _with_suffixes(self, node: Node) -> Node:
        while True:
            at = self._peek().at
            if self.accept("("):
                node = Operation(at, "call", (node, *self._separated(self._expression, ")")))
            elif self.accept("["):
                node = self._selection(node)
            elif self.accept("{"):
                node = Operation(at, "item", (node, self._expression()))
                self._expect("}")
                self.accept("?")
            else:
                return node

    def _selection(self, target: Node) -> Node:
        at = self._peek().at
        if self._peek().written == "[":
            names = self._separated(self._projected_field, "]")
            return Operation(at, "project", (target, Operation(at, "list", (*names,)), Literal(at, self.accept("?"))))
        name = self._field_name()
        self._expect("]")
        return syntax.Field(at, target, name, self.accept("?"))

    def _type(self) -> Node:
        with self._nested():
            self.accept("nullable")
            token = self._peek()
            if token.written in _PRIMITIVE_TYPES:
                self._next()
                if token.written == "function" and self._peek().written == "(":
                    self._signature()
                elif token.written == "type" and self._peek().written in (*_PRIMITIVE_TYPES, "nullable"):
                    return self._type()
                elif token.written == "table" and (self._peek().written in ("[", "(") or self._is_name()):
                    row = self._type()
                    return syntax.Type(token.at, "table", row.fields if isinstance(row, syntax.Type) else {})
                return syntax.Type(token.at, token.written, {})
            if self.accept("["):
                return syntax.Type(token.at, "record", dict(self._separated(self._field_type, "]")))
            if self.accept("{"):
                self._separated(self._type, "}")
                return syntax.Type(token.at, "list", {})
            return self._with_suffixes(self._primary())

    def _field_type(self) -> tuple[str, Node]:
        self._skip_optional()
        at, name = self._peek().at, self._field_name()
        return name, self._type() if self.accept("=") else syntax.Type(at, "any", {})

    def _step(self) -> tuple[str, Node]:
        name = self._name()
        self._expect("=")
        return name, self._expression()

    def _record_field(self) -> tuple[str, Node]:
        name = self._field_name()
        self._expect("=")
        return name, self._expression()

    def _projected_field(self) -> Node:
        self._expect("[")
        name = Literal(self._peek().at, self._field_name())
        self._expect("]")
        return name

    def _list_item(self) -> Node:
        first = self._expression()
        return Operation(first.at, "..", (first, self._expression())) if self.accept("..") else first

    def _is_name(self) -> bool:
        token = self._peek()
        return token.kind == "quoted" or (token.kind == "word" and token.written not in _KEYWORDS)

    def _name(self) -> str:
        return self._next().value if self._is_name() else self._fail("a name or a value")

    def _field_name(self) -> str:
        """A field's name may have spaces, digits and keywords in it without quotes, as in `[2024 sales in euros]`."""
        if not (length := self._field_length()):
            self._fail("a field's name")
        first, last = self._peek(), self._peek(length - 1)
        self._position += length
        return first.value if length == 1 else self._source[first.start : last.start + len(last.written)]

    def _field_length(self) -> int:
        length = 0
        while (token := self._peek(length)).kind not in ("end", "unclosed") and token.written not in (
            "[",
            "]",
            "=",
            ",",
        ):
            length += 1
        return length

    def _skip_optional(self) -> None:
        if self._peek(1).kind in ("word", "quoted") and self._peek(1).written != "as":
            self.accept("optional")

    def _separated(self, parse: Callable[[], T], closing: str) -> list[T]:
        items: list[T] = []
        while not self.accept(closing):
            if items and not self.accept(","):
                self._fail(f"a comma or `{closing}`")
            items.append(parse())
        return items

    @contextmanager
    def _nested(self) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            raise _ParseError(Unreadable(self._peek().at, f"the M is nested more than {MAX_NESTING} deep"))
        self._depth += 1
        yield
        self._depth -= 1

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def _next(self) -> Token:
        self._position += 1
        return self._tokens[self._position - 1]

    def _expect(self, written: str) -> None:
        if not self.accept(written):
            self._fail(f"`{written}`")

    def _fail(self, expected: str) -> NoReturn:
        token = self._peek()
        fault = "a text or a comment is not closed" if token.kind == "unclosed" else f"expected {expected}"
        raise _ParseError(Unreadable(token.at, f"could not parse the M: {fault}"))


def _number(written: str) -> float:
    return float.fromhex(written[:200]) if written[:2].lower() == "0x" else float(written)
