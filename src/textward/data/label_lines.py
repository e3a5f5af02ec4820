"""Lines that carry their own label: fastText's, and a label followed by its text."""

import re
from collections import Counter
from itertools import islice

from textward.data.columns import LABEL_NAMES, NO_LABELS, TEXT_NAMES, Wanted, name_key
from textward.data.dataset import FASTTEXT_PREFIX, label_key
from textward.data.layout import HEAD_LINES, lines_of
from textward.data.table import Table
from textward.errors import InputError
from textward.text.display import listed
from textward.text.word_lists import is_function_word

_TAG = rf"{FASTTEXT_PREFIX}[^\s,;]+"
_TAGS_FIRST = re.compile(rf"\s*((?:{_TAG},?(?:[ \t]+|$))++)(?:, )?(.*)", re.DOTALL)
_TAG_ANYWHERE = re.compile(rf"(?:^|[ \t])({_TAG})(?=\s|$)")
_LABEL_FIRST = re.compile(r"\s*(\S{1,60}?)(?: \|\|\| |[,;:]?(?:[ \t]+|$))(.*)", re.DOTALL)
_USUAL_LABELS = frozenset(
    {"0", "1", "-1", "pos", "neg", "neu", "positive", "negative", "neutral", "spam", "ham", "true", "false", "other"}
    | {"toxic", "nontoxic", "non-toxic", "subj", "obj", "subjective", "objective", "fake", "real", "yes", "no"}
)
_CODE = re.compile(r"[+-]?\d{1,4}(\.\d)?|[^\W_]+([_:][^\W_]+)+")  # 3, card_arrival, DESC:manner
_MOST_CLASSES = 500


def _lines(text: str, most: int | None = None) -> list[str]:
    return list(islice((line.rstrip("\r\n") for line in lines_of(text) if line.strip()), most))


def is_fasttext(text: str) -> bool:
    """A table under a header is not, whatever its labels look like."""
    lines = _lines(text[:100_000], 100)
    tagged = [bool(_TAGS_FIRST.match(line) or _TAG_ANYWHERE.search(line)) for line in lines]
    if not tagged or max(line.count("\t") for line in lines[:2]) > 1:
        return False
    return tagged[0] or (2 * sum(tagged) >= len(tagged) and "\t" not in lines[0] and "\t" not in lines[1])


def from_fasttext(text: str) -> Table:
    labels: list[str | None] = []
    texts = []
    for line in _lines(text):
        first = _TAGS_FIRST.match(line)
        tags, rest = (re.findall(_TAG, first[1]), first[2]) if first else ([], line)
        if FASTTEXT_PREFIX in rest:
            tags, rest = tags + _TAG_ANYWHERE.findall(rest), _TAG_ANYWHERE.sub("", rest)
        labels.append(" ".join(dict.fromkeys(tags)) or None)
        texts.append(rest)
    return Table([labels, texts], ["label", "text"], "fastText")


def from_label_lines(text: str, wanted: Wanted) -> Table | None:
    """None unless the first words are labels: by the caller's word, by their form, or because of what follows them."""
    head = [_split(line) for line in _lines(text, HEAD_LINES)]
    if not head:
        return None
    has_header = name_key(head[0][0]) in LABEL_NAMES and name_key(head[0][1]) in TEXT_NAMES
    told = has_header or label_key(wanted.label) == "0" or list(map(label_key, wanted.text)) == ["1"]
    if not told and (wanted.ignore_labels or len({label for label, _ in head}) > _MOST_CLASSES):
        return None
    lines = _lines(text)[has_header:]
    rows = list(map(_split, lines))
    if not told:
        strays = _strays(rows, " ||| " in text[:100], wanted)
        if strays is None:
            return None
        rows = [("", line) if row[0] in strays else row for row, line in zip(rows, lines, strict=True)]
    labels = [label or None for label, _ in rows]
    return Table([labels, [rest for _, rest in rows]], ["label", "text"], "a label, then its text")


def _split(line: str) -> tuple[str, str]:
    parts = _LABEL_FIRST.match(line)
    return (parts[1], parts[2]) if parts else ("", line)


def _strays(rows: list[tuple[str, str]], is_marked: bool, wanted: Wanted) -> set[str] | None:
    """The first words of the odd lines that have no label, such as a title. None if the lines are plain texts."""
    counts, most = Counter(label for label, _ in rows), 0.9 * len(rows)
    unusual = {label for label in counts if label_key(label) not in _USUAL_LABELS}
    words = {label for label in unusual if not _CODE.fullmatch(label)}
    strays = {label for label in words if counts[label] == 1}
    classes = len({label_key(label) for label in counts})
    if sum(bool(label and rest.strip()) for label, rest in rows) < most:
        return None
    if not wanted.labelled:
        if classes < 2:
            return None if unusual or len(rows) < 3 else _in_doubt(counts, wanted)
        if not (is_marked or unusual) and 2 * classes > len(rows) and not all(map(_CODE.fullmatch, counts)):
            return _in_doubt(counts, wanted)  # "No way" and "Real garbage"
    if is_marked or not unusual:
        return set()
    if 2 * classes > len(rows):
        return None
    if len(rows) - sum(counts[label] for label in words) >= most:
        return strays
    if 3 * classes > len(rows) or classes < 2 or any(map(is_function_word, words)):
        return None
    if sum(label.islower() and rest[:1].isupper() for label, rest in rows) >= most:
        return set()
    return _in_doubt(counts, wanted)


def _in_doubt(counts: Counter[str], wanted: Wanted) -> set[str] | None:
    """Where no labels are needed, the lines stay whole. Otherwise the user must say."""
    if wanted.labelled is False:
        return None
    otherwise = "" if wanted.labelled else f", and otherwise --label-column {NO_LABELS}"
    raise InputError(
        f"every line starts with one of {listed(counts)}. If these are labels, give --label-column 0{otherwise}."
    )
