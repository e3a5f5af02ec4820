"""How accuracy steps down as the attacks, and the stages of a cascade, take their turns."""

from statistics import fmean
from typing import NamedTuple

from textward.auditing.records import Run, StageFigures
from textward.report import tallies
from textward.report.limits import by_words, only_sentences
from textward.report.names import series, short_name

METHODS = {
    "gradient": "A shortlist from the model's gradient",
    "cleaner": "Only the edits that outlast the guard's cleaner",
    "greedy": "Words ranked by deleting them",
    "beam": "Several sets of edits at once, then trading edits for better ones",
    "overshoot": "Goes past the cap to learn which edits work, then comes back",
    "hard-label": "Uses only the model's decisions",
    "held-out": "The held-out synonyms alone, also tried on examples already fooled",
    "shrinking": "Fools no more examples; makes successes smaller",
    "unflagged": "Fools no more examples; after a flagged success, looks for one that is not flagged",
    "exhaustive": "Every text of the edit space",
    "paraphrase": "Rewrites the text in other words",
    "word-order": "Puts the words in another order",
    "append": "Adds text at the end",
}


class Turn(NamedTuple):
    figures: StageFigures
    accuracy_before: float | None
    mean_edits: float | None

    @property
    def name(self) -> str:
        attack, stage = self.figures.attack, self.figures.stage
        return short_name(attack) if stage is None else f"{short_name(attack)}/{short_name(stage)}"

    @property
    def method(self) -> str:
        """Empty for a name that this version does not know."""
        if (self.figures.attack, self.figures.stage) == ("beam", None):
            return "Several sets of edits at once"  # only the cascade goes on to trade edits
        return METHODS.get(self.figures.stage or self.figures.attack, "")

    @property
    def follows_success(self) -> bool:
        return self.figures.stage in ("shrinking", "unflagged")


def turns(run: Run) -> list[Turn]:
    """Those behind the headline, in the order they ran."""
    if not run.records or run.settings.replay:
        return []
    attacks = run.settings.attacks if only_sentences(run.settings) else by_words(run.settings)
    stages = run.summary.stages or tallies.attack_results(run, attacks)  # format 1 kept no stages
    before: float | None = tallies.accuracy_by_edits(run)[0].accuracy
    found = []
    for figures in _with_unreached(stages, attacks, before):
        edits = [
            len(record.edits)
            for record in run.records
            if record.outcome == "fooled" and (record.attack, record.stage) == (figures.attack, figures.stage)
        ]
        found.append(Turn(figures, before, fmean(edits) if edits else None))
        before = figures.accuracy_after
    return found


def skipped(run: Run) -> list[str]:
    """A sentence for each thing that the model doesn't give."""
    lacking: dict[str, dict[str, None]] = {}
    for figures in run.summary.stages:
        if figures.skipped:
            lacking.setdefault(figures.skipped, {})[figures.stage or figures.attack] = None
    return [
        f"The model gives no {short_name(need)}, so the {series(list(names))} "
        f"{'stage was' if len(names) == 1 else 'stages were'} skipped."
        for need, names in lacking.items()
    ]


def _with_unreached(stages: list[StageFigures], attacks: list[str], accuracy: float | None) -> list[StageFigures]:
    """A cascade that no example reached has no stages in the summary, but was asked for."""
    complete = []
    for name in dict.fromkeys([*attacks, *(figures.attack for figures in stages)]):
        idle = StageFigures(attack=name, stage=None, attacked=0, fooled=0, accuracy_after=accuracy, mean_queries=None)
        complete += [figures for figures in stages if figures.attack == name] or [idle]
        accuracy = complete[-1].accuracy_after
    return complete
