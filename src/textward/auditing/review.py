"""People's check on a run's successes: a blind sample of texts, and the figures that their verdicts give."""

import hashlib
import json
import math
import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from textward.auditing.records import Frozen, Interval, Notice, Record, Run
from textward.auditing.statistics import (
    effective_size,
    independent_weights,
    record_weights,
    weighted_mean,
    wilson_interval,
)
from textward.errors import InputError
from textward.text.edits import Fields

_CODE_LETTERS = "bcdghjkmpqrtvwxz"  # no spreadsheet takes these for a number, a date or a word
_CODE_LENGTH = 12
_SHEET = re.compile(r"-[a-z]{3}([0-9]{1,9})$")


class Item(NamedTuple):
    """A text that a person may be asked to label."""

    record: Record
    edited: bool
    sheet: str = ""
    """The end of every code on one sheet. It tells the sheet's size, so that deleted rows are noticed."""

    @property
    def fields(self) -> Fields:
        return self.record.adversarial_fields if self.edited else self.record.fields

    @property
    def code(self) -> str:
        """Only someone who has the run can tell what it stands for, so no key has to be kept."""
        record = self.record
        facts = json.dumps([record.row, record.fields, record.adversarial_fields, record.queries, self.edited])
        return _letters(facts, _CODE_LENGTH) + self.sheet


class Agreement(Frozen):
    """How often people gave a kind of text the data's label."""

    judged: int
    share: float | None
    interval: Interval | None


class Rescoring(Frozen):
    examples: int
    successes: int
    edited: Agreement
    """A success stands if people still give its text the true label."""
    originals: Agreement
    unreviewed_accuracy: float
    accuracy_under_attack: float
    """With the successes that don't stand counted as survivals."""
    interval: Interval
    """95%, for both the audit's sample and the sample of its successes that was judged."""
    allowing_for_slips: float | None
    """The same accuracy, if people disagree with the label on valid successes as often as on the originals."""
    warnings: list[Notice]


def successes(run: Run) -> list[Record]:
    return [record for record in run.records if record.outcome == "fooled"]


def blind_sample(run: Run, size: int, seed: int) -> list[Item]:
    """Up to `size` successes and as many originals, shuffled. No text is there in both forms, which would tell."""
    draw = random.Random(seed)
    fooled = successes(run)
    attacked = [record for record in run.records if record.outcome in ("fooled", "survived") and record.has_original]
    if not fooled:
        raise InputError("No attack succeeded in this run, so there is nothing for people to judge.")
    most = max(1, 2 * len(attacked) // 3) if attacked else size  # some must be left to serve as originals
    chosen = draw.sample(fooled, min(size, most, len(fooled)))
    taken = {record.fields for record in chosen}
    others = list({record.fields: record for record in attacked if record.fields not in taken}.values())
    draw.shuffle(others)
    others.sort(key=lambda record: record.outcome != "fooled")  # survivors are clearer texts, so they come last
    items = [Item(record, True) for record in chosen] + [Item(record, False) for record in others[: len(chosen)]]
    draw.shuffle(items)
    sheet = f"-{_letters(''.join(item.code for item in items), 3)}{len(items)}"
    return [item._replace(sheet=sheet) for item in items]


def _letters(facts: str, count: int) -> str:
    return "".join(_CODE_LETTERS[byte % 16] for byte in hashlib.sha256(facts.encode()).digest()[:count])


def item_key(code: str) -> str:
    """A code without its sheet."""
    return _SHEET.sub("", code)


def missing_rows(codes: Set[str]) -> int:
    """How many more the sheets had on which these codes were."""
    found = Counter((sheet[0], int(sheet[1])) for code in codes if (sheet := _SHEET.search(code)))
    return sum(max(0, size - count) for (_, size), count in found.items())


def items_by_code(run: Run) -> dict[str, Item]:
    items = [Item(record, False) for record in run.records] + [Item(record, True) for record in successes(run)]
    return {item.code: item for item in items}


def rescore(run: Run, verdicts: Mapping[str, Sequence[str | None]], warnings: Sequence[Notice] = ()) -> Rescoring:
    """`verdicts` has each item's class from each person, or None from one who was unsure."""
    items, weights = items_by_code(run), record_weights(run.records, run.population)
    weight = {record.row: each for record, each in zip(run.records, weights, strict=True)}

    def agreement(edited: bool) -> tuple[Agreement, list[float]]:
        judged = [(items[code].record, said) for code, said in verdicts.items() if items[code].edited == edited]
        own = [weight[record.row] for record, _ in judged]
        share = weighted_mean([said.count(record.label) / len(said) for record, said in judged], own)
        interval = None if share is None else wilson_interval(share, own)
        return Agreement(judged=len(judged), share=share, interval=interval), own

    (edited, judged), (originals, _) = agreement(True), agreement(False)
    if edited.share is None:
        raise InputError("No edited text has a verdict yet. Fill in more of the column 'verdict'.")
    fooled, before = [weight[record.row] for record in successes(run)], run.summary.accuracy_under_attack or 0.0
    lost = sum(fooled) / sum(weights)
    accuracy = min(1.0, before + lost * (1 - edited.share))
    sampled = wilson_interval(accuracy, independent_weights(run.records, weights))
    return Rescoring(
        examples=len(run.records),
        successes=len(fooled),
        edited=edited,
        originals=originals,
        unreviewed_accuracy=before,
        accuracy_under_attack=accuracy,
        interval=_widened(accuracy, sampled, lost, 1 - edited.share, judged, fooled),
        allowing_for_slips=before + lost * max(0, 1 - edited.share / originals.share) if originals.share else None,
        warnings=list(warnings),
    )


def _widened(
    accuracy: float, sampled: Interval, lost: float, void: float, judged: Sequence[float], fooled: Sequence[float]
) -> Interval:
    """Adds the doubt about the unjudged successes to that of the audit's sample, side by side (Zou and Donner's MOVER).

    `lost` is the share of examples that were fooled, and `void` the share of the judged ones that don't stand.
    """
    # A sample that happens to lack the heavily weighted successes is no more precise for that.
    size = min(effective_size(judged), len(judged) * effective_size(fooled) / len(fooled))
    low, high = wilson_interval(void, [1.0] * max(1, round(size)))
    scale = lost * math.sqrt(max(0.0, 1 - sum(judged) / sum(fooled)))
    below = math.hypot(accuracy - sampled[0], scale * (void - low))
    above = math.hypot(sampled[1] - accuracy, scale * (high - void))
    return max(0.0, accuracy - below), min(1.0, accuracy + above)
