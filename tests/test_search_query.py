import pickle

import pytest

from dedup_lib import SearchIndex
from dedup_lib.search import QueryError
from dedup_lib.search.query import MAX_DEPTH, parse, spell


@pytest.mark.parametrize(
    ("query", "meaning"),
    [
        ("a b OR c", "a AND (b OR c)"),
        ("a AND b OR c", "a AND (b OR c)"),
        ("a OR b c OR d", "(a OR b) AND (c OR d)"),
        ("(a b) OR c", "(a AND b) OR c"),
        ("NOT a OR b", "NOT a OR b"),
        ("NOT(a OR b)c", "NOT (a OR b) AND c"),
        ("a NOT b c", "a AND NOT b AND c"),
        ('"a|b" "x!=1" <b> in (IN)', '"a|b" AND "x!=1" AND <b> AND in AND IN'),
        ("a or not b", "a AND or AND not AND b"),
        ("磁盘\u3000OR\t内存", "磁盘 OR 内存"),
        ('"a" "b c**" "AND" OR*', 'a AND "b c"* AND "AND" AND "OR"*'),
    ],
)
def test_splunks_precedence(query, meaning):
    assert spell(parse(query)) == meaning


@pytest.mark.parametrize(
    ("query", "position", "problem"),
    [
        ("", 0, "expected a term"),
        ("a AND", 5, "found the end"),
        ("OR a", 0, "found OR"),
        ("a OR AND b", 5, "found AND"),
        ("a NOT", 5, "found the end"),
        ("a ()", 3, r"found \)"),
        ("a (b (c)", 2, "never closed"),
        ("a) b", 1, r"no \( before"),
        ('a "b c', 2, "never closed"),
        ('a "b\\"', 2, "never closed"),
        ('a ""', 2, "nothing between"),
        ('user="bo"', 5, "quote touches"),
        ("x *ing", 2, "before the end"),
        ("x a*b*", 3, "before the end"),
        ('x "*app*"', 3, "before the end"),
        ("x TERM(10.1.2.3)", 2, "directive .* is not supported .* in quotes"),
        ("user IN (a, b)", 5, "IN is not supported"),
        ("user!=bo", 0, "comparison is not supported"),
        ("ms > 100", 3, "comparison is not supported"),
        ("ms >100", 3, "comparison is not supported"),
        ("response-ms>100", 0, "comparison is not supported"),
        ("user-agent!=wget", 0, "comparison is not supported"),
        ("a [ search b ]", 2, "subsearch is not supported"),
        ("ms>=100", 0, "comparison is not supported"),
        ("login | head 1", 6, "pipe is not supported"),
        ("a earliest=-1h", 2, "time range is not supported"),
        ("(" * 10**5, MAX_DEPTH, "100 deep"),
        ("NOT " * 10**5, 4 * MAX_DEPTH, "100 deep"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_error_points_at_the_place(query, position, problem):
    with pytest.raises(QueryError, match=problem) as raised:
        parse(query)
    assert raised.value.position == position
    assert len(str(raised.value)) < 300
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_the_pointer_allows_for_wide_characters():
    with pytest.raises(QueryError) as raised:
        parse("磁盘 (full")
    assert str(raised.value) == "this ( is never closed, at character 4:\n  磁盘 (full\n       ^"


def test_the_deepest_and_very_long_queries_run():
    index = SearchIndex(["a", "b", "a z"])
    deepest = "a b OR (" * MAX_DEPTH + "a z" + ")" * MAX_DEPTH
    assert index.explain(deepest).hits == 1
    assert index.search(" OR ".join([*map(str, range(3000)), "b"])).tolist() == [1]


def test_a_query_is_a_str():
    with pytest.raises(TypeError, match="query must be a str"):
        SearchIndex().search(["a"])
