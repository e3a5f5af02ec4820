"""`--no-text`: keeping the data's texts out of records, messages and the terminal."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass

from textward.auditing.records import Record, WordEdit
from textward.errors import InputError
from textward.text.display import printable, quoted

_WITHHELD = "withheld by --no-text"
_KIND_OF_FAILURE = re.compile(r"[A-Z][A-Za-z]*(?:Error|Exception)(?=: )|HTTP [45]\d\d\b")
_OPENS_A_VALUE = r"(?<!\w)['\"]|: "


def without_text(record: Record) -> Record:
    """Edits keep their places, by which the owner of the data can find the words."""
    texts = ("text_pair", "adversarial_text", "adversarial_text_pair", "shown", "adversarial_shown")
    if not record.has_text:  # only its originals can have been put back
        return record.model_copy(update={"text": "", "text_pair": None})
    kind = _KIND_OF_FAILURE.match(record.error or "")
    return record.model_copy(
        update=dict.fromkeys(texts)
        | {
            "text": "",
            "edits": _places(record.edits),
            "apart": {name: _places(edits) for name, edits in record.apart.items()},
            "error": record.error and f"{kind[0] if kind else 'An error'} (its message is {_WITHHELD})",
            "notes": [*record.notes, "no_text"],
        }
    )


def _places(edits: Iterable[WordEdit]) -> list[WordEdit]:
    return [edit.model_copy(update={"new": ""}) for edit in edits]


@dataclass(frozen=True)
class Discretion:
    """Stands around all that reads the data or shows it to a user's code."""

    no_text: bool = False
    names: tuple[str, ...] = ()
    """What a message may still quote, as the user gave it: the model, the file, columns and attacks."""

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Drops whatever is printed, warned or logged, and cuts errors short of what they quote."""
        if not self.no_text:
            yield
            return
        disabled = logging.root.manager.disable
        logging.disable()
        try:
            with redirect_stdout(_Nowhere()), redirect_stderr(_Nowhere()):
                yield
        except InputError as error:
            raise InputError(self._cut(str(error))) from None
        except Exception as error:
            raise InputError(f"The audit stopped on {type(error).__name__}, whose message is {_WITHHELD}.") from None
        finally:
            logging.disable(disabled)

    def each[Item](self, items: Iterator[Item]) -> Iterator[Item]:
        """Only while an item is made, so that the caller can show its progress."""
        while True:
            with self.kept():
                item = next(items, None)
            if item is None:
                return
            yield item

    def _cut(self, message: str) -> str:
        """Messages bring in values only in quotes or after a colon. Nothing marks a value's end, so the rest goes."""
        safe = ["Cannot read the data: "]
        for name in self.names:
            safe += [quoted(name), quoted(name, 300), f"Cannot read {printable(name, 300)}: "]
        for found in re.finditer(f"{'|'.join(map(re.escape, safe))}|({_OPENS_A_VALUE})", message):
            if found[1]:
                return f"{message[: found.start()].rstrip()} … (the rest is {_WITHHELD}; leave that out to see it)"
        return message


class _Nowhere(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)
