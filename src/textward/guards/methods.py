"""Guards by name. Their detectors are imported only when used, since some need torch."""

from typing import NamedTuple

from textward.errors import InputError
from textward.guards import settings
from textward.text.display import listed, quoted

DEFAULT_GUARD = "ward"
CLEANING_GUARDS = ("ward", "clean")
"""Those that are a cleaner and nothing else."""


class Guard(NamedTuple):
    name: str
    summary: str
    settings: type[settings.GuardSettings]
    detector: str | None = None
    learns: bool = True
    """Whether its detector learns from rows. If not, more of them can set its threshold."""


GUARDS = {
    method.name: method
    for method in (
        Guard(
            "ward",
            "The default: cleans the text, then reads each word as its neighbours suggest it was meant. For any model.",
            settings.WardSettings,
        ),
        Guard(
            "clean",
            "Undoes look-alikes, invisible characters, broken words and misspellings. For any model.",
            settings.CleanSettings,
        ),
        Guard(
            "textshield",
            "Detects attacks from four saliency maps, and rewrites the most salient words (Shen et al. 2023).",
            settings.TextShieldSettings,
            "textward.guards.detectors.textshield:TextShield",
        ),
        Guard(
            "fgws",
            "Flags a text whose answer moves when its rare words become common ones (Mozes et al. 2021).",
            settings.FgwsSettings,
            "textward.guards.detectors.fgws:Fgws",
        ),
        Guard(
            "wdr",
            "Flags a text by how the margin reacts to leaving out each word (Mosca et al. 2022).",
            settings.WdrSettings,
            "textward.guards.detectors.wdr:Wdr",
        ),
        Guard(
            "margin",
            "Flags low confidence: the control that any detector must beat.",
            settings.CorrectingSettings,
            "textward.guards.detectors.margin:Margin",
            learns=False,
        ),
        Guard(
            "smooth",
            "Votes over randomly masked copies of the text, and can certify an answer (Zeng et al. 2023).",
            settings.SmoothSettings,
        ),
    )
}
OWN = Guard("own", "A user's own detector or corrector.", settings.CorrectingSettings)


def find_guard(name: str) -> Guard:
    if (method := GUARDS.get(name.strip().lower())) is None:
        raise InputError(f"Unknown guard {quoted(name)}. Choose from {listed(GUARDS)}, or module:object.")
    return method
