"""Splunk's query language as a tree. Parentheses bind tightest, then NOT, then OR, and AND last."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias
from unicodedata import east_asian_width

MAX_DEPTH = 100
OPERATORS = ("AND", "OR", "NOT")
_TOKEN = re.compile(
    r'[()]|"(?P<phrase>(?:[^"\\]|\\.)*+)"\**|[^\s()"]++(?=(?P<after>\s*\(|(?<=\[)\s+search\b)?)|"', re.DOTALL
)
# Splunk reads these as more than text. Taken for text, they would find nothing, which looks like an answer.
_UNSUPPORTED = {
    "a pipe": re.compile(r"[^|]*\|"),
    "a comparison": re.compile(r"(?:\w[\w.-]*)?!=|\w[\w.-]*(?<!-)[<>]|[<>]=?[-\d.]*\s*\(?$"),
    "IN": re.compile(r"IN\s*\($"),
    "XOR": re.compile(r"XOR\s*\(?$"),
    "a directive such as TERM()": re.compile(r"(?:TERM|CASE|PREFIX)\($"),
    "a time range": re.compile(r"(?:earliest|latest)="),
    "a subsearch": re.compile(r"\[\s*search\b"),
}
_INNER_STAR = "* is not supported before the end of a term (to find a star, write \\* in quotes)"


class QueryError(ValueError):
    """A malformed query. `position` counts the characters before the fault, and the message points at it."""

    def __init__(self, problem: str, query: str, position: int) -> None:
        super().__init__(problem, query, position)
        self.problem, self.query, self.position = problem, query, position

    def __str__(self) -> str:
        shown = self.query[max(self.position - 60, 0) : self.position + 20]
        shown = "".join(character if character.isprintable() else " " for character in shown)
        columns = sum(1 + (east_asian_width(each) in "WF") for each in shown[: min(self.position, 60)])
        return f"{self.problem}, at character {self.position + 1}:\n  {shown}\n  {' ' * columns}^"


@dataclass(frozen=True)
class Term:
    """A word or a phrase. If it is a prefix, anything may follow it."""

    text: str
    is_prefix: bool = False


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


Query: TypeAlias = Term | Not | Or | And


def spell(query: Query, is_enclosed: bool = False) -> str:
    """The text of a tree, with every implied AND and parenthesis written out."""
    if isinstance(query, Not):
        return f"NOT {spell(query.part, True)}"
    if isinstance(query, Term):
        text = query.text
        if text in OPERATORS or re.search(r'[\s()"*]', text) or _unsupported(text):
            text = '"' + re.sub(r'["\\*]', r"\\\g<0>", text) + '"'
        return text + "*" * query.is_prefix
    text = (" AND " if isinstance(query, And) else " OR ").join([spell(part, True) for part in query.parts])
    return f"({text})" if is_enclosed else text


def parse(query: str) -> Query:
    """The tree of a query.

    >>> print(spell(parse('sshd fail* OR "invalid user" NOT root')))
    sshd AND (fail* OR "invalid user") AND NOT root
    """
    if not isinstance(query, str):
        raise TypeError(f"query must be a str, not {type(query).__name__}")
    parser = _Parser(query)
    tree = parser.all_of(depth=0)
    if parser.next.text:
        raise QueryError("this ) has no ( before it", query, parser.next.position)
    return tree


class _Token(NamedTuple):
    text: str  # as typed, and empty at the end of the query
    position: int
    term: Term | None = None


def _tokens(query: str) -> Iterator[_Token]:
    for token in _TOKEN.finditer(query):
        text, start, end = token[0], token.start(), token.end()
        if text == '"':
            raise QueryError("this quote is never closed", query, start)
        if text in ("(", ")", *OPERATORS):
            yield _Token(text, start)
            continue
        if token["phrase"] is None and (feature := _unsupported(text + (token["after"] or ""))):
            raise QueryError(
                f"{feature} is not supported (to find this text, put it in quotes)", query, start
            )
        if query[end : end + 1].strip().strip("()"):
            advice = 'add a space, or put the whole term in quotes and write \\" for each quote inside it'
            raise QueryError(f"a quote touches a term: {advice}", query, end)
        if token["phrase"] is None:
            term = Term(text.rstrip("*"), text.endswith("*"))
            if "*" in term.text:
                raise QueryError(_INNER_STAR, query, start + text.index("*"))
        else:
            term = _phrase(token["phrase"], text.endswith("*"))
            if star := re.match(r"(?:[^*\\]|\\.)*+(?=\*+[^*])", token["phrase"], re.DOTALL):
                raise QueryError(_INNER_STAR, query, start + 1 + star.end())
            if term == Term(""):
                raise QueryError("there is nothing between these quotes", query, start)
        yield _Token(text, start, term)
    yield _Token("", len(query))


def _unsupported(text: str) -> str | None:
    return next((feature for feature, pattern in _UNSUPPORTED.items() if pattern.match(text)), None)


def _phrase(quoted: str, star_follows: bool) -> Term:
    r"""Between quotes, \" \\ and \* stand for one character each, and a plain * at the end is a wildcard."""
    characters = re.findall(r'\\["\\*]|.', quoted, re.DOTALL)
    is_prefix = star_follows or characters[-1:] == ["*"]
    while characters[-1:] == ["*"]:
        characters.pop()
    return Term("".join(character[-1] for character in characters), is_prefix)


class _Parser:
    """Recursive descent: one method for each level of precedence, the loosest first."""

    def __init__(self, query: str) -> None:
        self.query, self.tokens = query, _tokens(query)
        self.next = next(self.tokens)

    def take(self, text: str) -> bool:
        """Step over the next token, if it is this one."""
        if is_next := self.next.text == text:
            self.next = next(self.tokens)
        return is_next

    def all_of(self, depth: int) -> Query:
        parts = [self.any_of(depth)]
        while self.next.text not in (")", ""):
            self.take("AND")
            parts.append(self.any_of(depth))
        return And(tuple(parts)) if len(parts) > 1 else parts[0]

    def any_of(self, depth: int) -> Query:
        parts = [self.operand(depth)]
        while self.take("OR"):
            parts.append(self.operand(depth))
        return Or(tuple(parts)) if len(parts) > 1 else parts[0]

    def operand(self, depth: int) -> Query:
        text, position, term = self.next
        if term is not None:
            self.take(text)
            return term
        if text not in ("NOT", "("):
            raise QueryError(f"expected a term but found {text or 'the end'}", self.query, position)
        if depth == MAX_DEPTH:
            raise QueryError(f"parentheses and NOT may nest only {MAX_DEPTH} deep", self.query, position)
        self.take(text)
        if text == "NOT":
            return Not(self.operand(depth + 1))
        inside = self.all_of(depth + 1)
        if not self.take(")"):
            raise QueryError("this ( is never closed", self.query, position)
        return inside
