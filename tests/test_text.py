import itertools
import random
import re
import unicodedata
from hashlib import sha256
from pathlib import Path

import mmh3
import pandas as pd
import pytest
import reference
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_lib import deduplicate, jaccard, shingles, tokenize
from dedup_lib._engine.documents import Documents
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.shingling import Shingler
from dedup_lib._engine.tokens import words_of_version_1
from dedup_lib._engine.utf8 import encode

TRICKY = "aZ09 -.$_'\n\0\u00ad\u200b\u200d\ufe0f\u0301\u0323éßİΣςǅﬁ½㍿－５٣"
TRICKY += "很か\u3099ｶﾞกิ\u1100\u1161\u11a8가🙂€ﷺ\ud83d"
TRICKY += "²₂⁽–—“”。，\u05b8\u064e\u0654\u0627\u0640\ufb2a\x85\u2028\u034f\u115f\u3164"
PUNCTUATED = [*'ab1  \n.,;:!?/&-*#"([)=很“。', " - ", ". ", "\n * "]
texts = st.text(st.sampled_from(TRICKY), max_size=30) | st.lists(
    st.sampled_from(PUNCTUATED), max_size=14
).map("".join)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, WORLD!", ["hello", "world"]),
        ("Ｆｕｌｌ　ｗｉｄｔｈ ﬁn Straße", ["full", "width", "fin", "strasse"]),
        ("hi\u034fd\u3164d\u115fen", ["hidden"]),
        ("co\u00adoper\u200bate e\u200b\u0301", ["cooperate", "é"]),
        ("-500 5-6 a-1 ls -l x-ray", ["-", "500", "5", "-", "6", "a", "-", "1", "ls", "-", "l", "x", "ray"]),
        ("用iPhone15拍", ["用", "iphone15", "拍"]),
        ("1+1=2 $5 ❤\ufe0f", ["1", "+", "1", "=", "2", "$", "5", "❤"]),
        ("नमस्ते 안녕 하세요", ["नमस्ते", "안녕", "하세요"]),
        ("a\ud83db", ["a", "b"]),
        ("“?!” ", []),
        (None, []),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens


@pytest.mark.parametrize(
    "texts",
    [
        ["12 * 4", "12 / 4", "12 - 4", "12 % 4", "12 : 4", "12 4"],
        ["a != b", "a = b"],
        ["if (!ok)", "if (ok)", "if (! ok) x", "if (ok) x"],
        ["a and ! b", "a and b"],
        ["x[0]", "x(0)"],
        ["( [ ] )", "[ ( ) ]"],
        [".5 mg", "5 mg"],
        ["3.5", "3,5", "3-5", "3 5"],
        ["How would you read a file in C#?", "How would you read a file in C?"],
        ["2³", "2₃", "23"],
        ['s.split(",") x', 's.split(";") x'],
        ["*p = 1", "p = 1"],
        ["a * - b", "a * b"],
    ],
)
def test_mathematics_and_code_keep_their_punctuation(texts):
    assert deduplicate(texts).keep.all()
    assert len({tuple(tokenize(text)) for text in texts}) == len(texts)


NOTICE = "Free to use -\nbut not to sell.\n\n* No warranty, non-\nexclusive (see\nbelow) !"


@pytest.mark.parametrize(
    "texts",
    [
        ["SOUP of the day!", "Soup of the day", "Soup, of the day ...", "“Soup” of the day?"],
        ["It’s “fine”, he said.", 'It\'s "fine," he said'],
        ["Title: subtitle", "Title - subtitle", "Title — subtitle", "Title--subtitle"],
        ["in 1987.", "in 1987"],
        ["pages 3–5", "pages 3-5"],
        [NOTICE, *(margin + NOTICE.replace("\n", "\n" + margin) for margin in (" * ", "# ", "## "))],
        ["كتب الولد", "كَتَبَ الْوَلَدُ", "كتـــب الولد"],
        ["שלום עולם", "שָׁלוֹם עוֹלָם"],
        ["他说：“好，3个。”", "他说好3个"],
    ],
)
def test_prose_loses_its_punctuation(texts):
    assert [tokenize(text) for text in texts] == [tokenize(texts[-1])] * len(texts)


@settings(max_examples=2000)
@given(texts)
def test_tokens_follow_the_definition(text):
    assert tokenize(text) == reference.tokens(text)
    assert words_of_version_1(Ragged.of_bytes([encode(text)])).to_str().split() == reference.tokens_version_1(
        text
    )


def test_every_sign_of_a_generated_question_counts():
    dice = random.Random(0)

    def arithmetic():
        return (
            f"What is {dice.randrange(9)}{dice.choice(['', ' ']).join(['', dice.choice('+-*/%^:.'), ''])}4?"
        )

    def brackets():
        return "Close these: " + " ".join(dice.choices("([{<>}])", k=dice.randint(1, 12)))

    def boolean():
        a, b = (dice.choice(["", "!", "! ", "not "]) + dice.choice(["True", "(False)"]) for _ in range(2))
        return f"{a} {dice.choice(['&&', '||', '&', '|', '==', '!=', 'and'])} {b} is"

    for question in (arithmetic, brackets, boolean):
        questions = [question() for _ in range(600)]
        signs = [tuple(re.findall(r"\w+|\S", question)) for question in questions]
        assert deduplicate(questions, 1, shingle_size=99).keep.eq(~pd.Series(signs).duplicated()).all()
        # A set does not count repeats, so "(a) & !(a)" and "!(a) & !(a)" have the same runs of three.
        runs = [frozenset(zip(each, each[1:], each[2:], strict=False)) for each in signs]
        assert deduplicate(questions, 1).keep.eq(~pd.Series(runs).duplicated()).all()


def test_every_character_follows_the_definition():
    # `regex` may know a newer Unicode than this Python, so we leave out characters on which they differ.
    known = (c for c in map(chr, range(0x110000)) if unicodedata.category(c) not in ("Cn", "Co", "Cs"))
    same = {name: regex.compile(rf"\p{{{name}}}").match for name in "LMNSPZC"}
    characters = [c for c in known if same[unicodedata.category(c)[0]](c)]
    lines = [f"a{c}b" for c in characters]
    found = Documents.of(lines).map(
        lambda hashes: [hashes.row(i).tolist() for i in range(hashes.rows)], Shingler.of(99, "word")
    )
    expected = ([mmh3.hash64(" ".join(reference.tokens(line)), signed=False)[0]] for line in lines)
    found = (row for batch in found for row in batch)
    assert [hex(ord(c)) for c, a, b in zip(characters, found, expected, strict=True) if a != b] == []


def test_a_character_in_pieces_is_the_same_character():
    pieces = {c: unicodedata.normalize("NFD", c) for c in map(chr, range(0x30000))}
    several = [c for c in pieces if len(pieces[c]) > 1]
    assert [hex(ord(c)) for c in several if tokenize(pieces[c]) != tokenize(c)] == []


def test_every_python_gives_the_same_tokens():
    """For all the characters that Python 3.11 knows: inside a word, alone, and beside punctuation."""
    ranges = Path(__file__).with_name("unicode-14.txt").read_text("utf-8").splitlines()[1].split()
    bounds = [int(bound, 16) for bound in ranges]
    known = (chr(code) for pair in zip(bounds[::2], bounds[1::2], strict=True) for code in range(*pair))
    tokens = tokenize("".join(f"a{c}b {c}.{c} -{c}\n" for c in known))
    assert sha256(" ".join(tokens).encode()).hexdigest()[:16] == "53fc1ac0e70f057b"


@given(
    st.lists(texts | st.text("ab cdefghij", max_size=200), max_size=6),
    st.integers(1, 9),
    st.sampled_from(["word", "character"]),
)
def test_a_batch_hashes_each_texts_own_shingles(docs, size, unit):
    (hashes,) = Documents.of(docs).map(lambda hashes: hashes, Shingler.of(size, unit))
    for row, text in enumerate(docs):
        expected = reference.shingle_set(text, size, unit)
        assert shingles(text, size, unit=unit) == expected
        assert set(hashes.row(row).tolist()) == {mmh3.hash64(encode(s), signed=False)[0] for s in expected}


def test_every_sign_between_any_neighbours_follows_the_definition():
    docs = list(map("".join, itertools.product(["", *"a1 )."], ".,;:!?/&-", ["", *"a1 \n-"], ["", *"a."])))
    random.Random(0).shuffle(docs)  # in a batch, a sign at the edge is beside another text
    sets = Documents.of(docs).sets(Shingler.of(9, "word"))
    for row, text in enumerate(docs):
        expected = [mmh3.hash64(whole, signed=False)[0] for whole in reference.shingle_set(text, 9, "word")]
        assert sets.row(row).tolist() == expected, text


def test_characters_forgive_a_typing_error_and_are_five_by_default():
    names = ["Wilhelmina van der Oudenaarde", "Wilhelmina van der Oudenarde"]
    expected = jaccard(*(reference.shingle_set(name, 5, "character") for name in names))
    assert deduplicate(names, 0.7, unit="character").similarity[1] == expected > 0.7
    assert deduplicate(names, 0.7).keep.all()


@pytest.mark.parametrize(("size", "expected"), [(1, 8 / 10), (2, 7 / 11), (5, 1 / 11)])
def test_shingle_size_sets_the_cost_of_one_changed_word(size, expected):
    text = "a baker opens a small shop by each new station"
    assert jaccard(shingles(text, size), shingles(text.replace("small", "tiny"), size)) == expected


def test_chinese_needs_no_spaces():
    text = "明天下午他们坐火车去南方看望多年未见朋友"
    assert jaccard(shingles(text, 2), shingles(text.replace("下", "上"), 2)) == 17 / 21
    assert jaccard(shingles(text, 5), shingles(text.replace("下", "上"), 5)) == 13 / 19
    assert jaccard(shingles(text, 2), shingles("打印机缺纸请联系管理员", 2)) == 0


def test_jaccard_edges():
    assert jaccard(set(), set()) == 0.0
    with pytest.raises(TypeError, match="shingles"):
        jaccard("night", "thing")
    with pytest.raises(ValueError, match="size"):
        shingles("text", 0)
    with pytest.raises(TypeError, match="text"):
        tokenize(5)


@pytest.mark.parametrize("marks", ["\u0301\u0323", "\u0301\uff9e\u0344\u0f73\u093e\u0323"])
def test_a_long_run_of_marks_reaches_normalize_in_order(marks, monkeypatch):
    """Out of order, it would take quadratic time there."""
    text = f"a{marks * 500} b"
    expected, seen, normalize = reference.tokens(text), [], unicodedata.normalize
    tokenize("é")
    monkeypatch.setattr(unicodedata, "normalize", lambda form, s: seen.append(s) or normalize(form, s))
    assert tokenize(text) == expected
    assert unicodedata.is_normalized("NFKD", max(seen, key=len))
