"""Putting text that direction controls have shuffled into the order in which it is shown."""

from collections.abc import Iterator

import regex

from textward.guards.cleaning.spans import Span

RIGHT_TO_LEFT = regex.compile(r"[[\p{Bidi_Class=R}\p{Bidi_Class=AL}]&&\p{L}]", regex.VERSION1)

_LEFT_TO_RIGHT = regex.compile(r"[\p{Bidi_Class=L}\d]")
_OVERRIDE, _END_EMBEDDING, _END_ISOLATE = "\u202e", "\u202c", "\u2069"
_EMBEDDINGS, _ISOLATES = "\u202a\u202b\u202d\u202e", "\u2066\u2067\u2068"
_REVERSING = regex.compile("[\u202b\u202e\u2067]")
_CONTROL = regex.compile("([\u202a-\u202e\u2066-\u2069])")
_LINE = regex.compile("[\u202a\u202b\u202d\u202e\u2066-\u2068][^\n\r\x1c-\x1e\x85\u2029]*")
_GRAPHEME = regex.compile(r"\P{M}\p{M}*+|\p{M}++")
_MIRRORED = str.maketrans("()[]{}<>", ")(][}{><")
_DEEPEST = 125  # Unicode's limit

_Parts = list[tuple[str, bool]]
"""What lies between a control and its end. True marks what came from a nested one, which moves as a whole."""


def reorderings(text: str) -> list[Span]:
    if text.isascii() or not _REVERSING.search(text):
        return []
    return [
        (start, end, shown)
        for line in _LINE.finditer(text)
        for start, end, shown in _controlled(line[0], line.start())
        if _REVERSING.search(text, start, end) and _is_shuffled(text[start:end], shown)
    ]


def _is_shuffled(written: str, shown: str) -> bool:
    """Arabic and Hebrew need their controls, but one of their letters does not excuse an override."""
    if _OVERRIDE in written:
        return len(RIGHT_TO_LEFT.findall(shown)) <= len(_LEFT_TO_RIGHT.findall(shown))
    return not RIGHT_TO_LEFT.search(shown) and shown != _CONTROL.sub("", written)


def _controlled(line: str, offset: int) -> Iterator[Span]:
    """Each outermost stretch that controls enclose, as it is shown."""
    controls: list[str] = []
    parts: list[_Parts] = [[]]
    start = offset

    def close(depth: int) -> Iterator[Span]:
        while len(controls) > depth:
            shown = _shown(controls.pop(), parts.pop())
            if controls:
                parts[-1].append((shown, True))
            else:
                yield start, offset, shown

    for piece in filter(None, _CONTROL.split(line)):
        start = start if controls else offset
        offset += len(piece)
        if piece == _END_ISOLATE:
            if (depth := max(map("".join(controls).rfind, _ISOLATES))) >= 0:
                yield from close(depth)
        elif piece == _END_EMBEDDING:
            if controls and controls[-1] in _EMBEDDINGS:
                yield from close(len(controls) - 1)
        elif not _CONTROL.match(piece):
            parts[-1].append((piece, False))
        elif len(controls) < _DEEPEST:
            controls.append(piece)
            parts.append([])
    yield from close(0)


def _shown(control: str, parts: _Parts) -> str:
    if control == _OVERRIDE:
        return "".join(
            part if nested else "".join(_GRAPHEME.findall(part)[::-1]).translate(_MIRRORED)
            for part, nested in reversed(parts)
        )
    pieces = [part for part, _ in parts]
    if _REVERSING.match(control):  # without an override, letters keep their order, with all that lies between them
        lettered = [index for index, (part, nested) in enumerate(parts) if not nested and _LEFT_TO_RIGHT.search(part)]
        if lettered:
            pieces[lettered[0] : lettered[-1] + 1] = ["".join(pieces[lettered[0] : lettered[-1] + 1])]
        pieces.reverse()
    return "".join(pieces)
