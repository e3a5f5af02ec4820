"""The inflected forms of WordNet's lemmas, for the table builders."""

from functools import cache

import lemminflect

TAGS_OF_PART = {
    "n": ["NN", "NNS"],
    "v": ["VB", "VBD", "VBG", "VBN", "VBZ"],
    "a": ["JJ", "JJR", "JJS"],
    "r": ["RB", "RBR", "RBS"],
}
_LEMMINFLECT_PART = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


@cache
def inflections(lemma: str, part: str) -> dict[str, tuple[str, ...]]:
    """For each tag, the lemma's spellings, usual one first."""
    base, *inflected = TAGS_OF_PART[part]
    known = lemminflect.getAllInflections(lemma, _LEMMINFLECT_PART[part])
    if not known and part in "nv":
        known = _regular_forms(lemma)
    forms = {tag: known.get(tag, ()) for tag in inflected}
    if part == "v":
        forms["VBN"] = forms["VBN"] or forms["VBD"]
    if part == "n" and len(forms["NNS"]) > 1:  # lemminflect lists a mass noun among its own plurals
        forms["NNS"] = tuple(form for form in forms["NNS"] if form != lemma)
    return {base: (lemma,)} | {tag: spellings for tag, spellings in forms.items() if spellings}


def _regular_forms(lemma: str) -> dict[str, tuple[str, ...]]:
    stem = lemma[:-1] + "ie" if lemma.endswith("y") and lemma[-2:-1] not in "aeiou" else lemma
    with_s = stem + ("es" if stem.endswith(("s", "x", "z", "ch", "sh")) else "s")
    past, gerund = stem.removesuffix("e") + "ed", lemma.removesuffix("e") + "ing"
    return {"NNS": (with_s,), "VBZ": (with_s,), "VBD": (past,), "VBG": (gerund,)}
