"""What a run's attacks were allowed to change, in plain sentences."""

from collections.abc import Sequence

from textward.auditing.records import Settings
from textward.report.names import series, short_name

FOR_PAPERS = "These are for comparison with papers only, and a success may change the meaning of the text."
UNCHECKED = (
    "These texts were not checked against textward's limits: any number of words may have changed, and so may the "
    "meaning."
)
_WORD_CHANGES = {
    "standard": "a synonym that fits, one typing error or a look-alike",
    "strict": "a close synonym, one typing error that spells no other common word, or a look-alike",
}


def by_words(settings: Settings) -> list[str]:
    """The attacks that edit word by word. If there are any, the headline is theirs alone."""
    return [name for name in settings.attacks if name not in settings.sentence_level]


def only_sentences(settings: Settings) -> bool:
    return bool(settings.sentence_level) and not by_words(settings)


def allowed_edits(settings: Settings) -> list[str]:
    if settings.replay and settings.replay.kind == "file":
        return [UNCHECKED]
    if only_sentences(settings):
        return [uncapped(settings.sentence_level), *edited_text(settings.edit)]
    vouched = [name for name in by_words(settings) if name in settings.vouched]
    sentences = [_word_limits(settings, name_kinds=vouched != by_words(settings)), *edited_text(settings.edit)]
    return [*sentences, own_kind(vouched)] if vouched else sentences


def edited_text(edit: str) -> list[str]:
    if edit == "both":
        return []
    which = "first" if edit == "text" else "second"
    return [f"Only the {which} text of each pair may change, and any cap is a share of its words. The model sees both."]


def uncapped(attacks: Sequence[str]) -> str:
    return (
        f"Only sentence-level attacks ran ({series(attacks)}). There was no cap on words, "
        "so these figures are not comparable with word-level ones. Read the examples to judge whether the meaning held."
    )


def own_kind(attacks: Sequence[str]) -> str:
    return (
        f"Edits by {series(attacks)} are of their own kind: they need not be a synonym, a typing error or a "
        "look-alike. The other limits hold for them too."
    )


def word_cap(settings: Settings) -> str:
    """For the list of settings."""
    if only_sentences(settings):
        return "no cap"
    cap = "as each attack was published" if settings.limits == "stock" else "no cap"
    if settings.max_changed is not None:
        cap = f"at most {100 * settings.max_changed:g}%"
    return cap + (f"; no cap for {series(settings.sentence_level)}" if settings.sentence_level else "")


def query_cap(settings: Settings) -> str:
    """For the list of settings."""
    caps = [] if settings.max_queries is None else [f"at most {settings.max_queries:,}"]
    if settings.limits == "textdefender":
        caps.append("at most 50 for each word of the text")
    if settings.effort and settings.attacks != ["exhaustive"]:
        caps.append("within what the effort allows")
    return ", and ".join(caps) or "no cap"


def _word_limits(settings: Settings, *, name_kinds: bool) -> str:
    limits, cap = settings.limits, None
    if settings.max_changed is not None:
        rounding = "rounded up" if limits == "textdefender" else "one always may"
        cap = f"at most {100 * settings.max_changed:g}% of the words change ({rounding})"
    if limits == "stock":
        return f"Each attack keeps its published (stock) limits. {FOR_PAPERS}" + (
            f" In this run, {cap}." if cap else ""
        )
    cap = cap or "any number of words may change"
    if limits == "textdefender":
        return (
            f"Under the textdefender limits (Li et al. 2021), {cap}, with 50 candidates a word, a sentence-similarity "
            f"check and 50 queries for each word of the text. {FOR_PAPERS}"
        )
    if limits not in _WORD_CHANGES:
        return f"Edits keep to the {short_name(limits)} limits: {cap}."
    kinds = f", each to {_WORD_CHANGES[limits]}" if name_kinds else ""
    return f"Under the {limits} limits, {cap}{kinds}. Negations, numbers, links and handles stay."
