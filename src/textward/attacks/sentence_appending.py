"""Adding sentences that say nothing about any label, in the manner of T3."""

from collections.abc import Sequence

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Search
from textward.attacks.searches.sentence_beam import combine_changes
from textward.attacks.subject import Subject
from textward.text.edits import Edit

_MOST_SENTENCES = 3
_LEAST_COSINE = 0.5  # whatever is added dilutes a short text; this keeps the original the main matter

# They judge nothing, ask for nothing and name no topic. They differ in grammar and words, which models react to.
NEUTRAL_SENTENCES = (
    "That is all.",
    "Anyway, there it is.",
    "So there you have it.",
    "That is how I would put it.",
    "That about covers it.",
    "I will leave it at that.",
    "Make of that what you will.",
    "This is my own wording.",
    "These are my own words.",
    "I am only passing this along.",
    "I just thought I would mention it.",
    "I wanted to share this with you.",
    "I was going to write this earlier.",
    "I meant to say so yesterday.",
    "I tried to keep this short.",
    "I could have used other words.",
    "I might add more later.",
    "I had a minute to write this down.",
    "I suppose that is the gist.",
    "I guess that sums it up.",
    "I typed this on my phone.",
    "I am writing this from home.",
    "I wrote this over a cup of tea.",
    "I still have to do the dishes.",
    "I am off to bed now.",
    "Now I am going for a walk.",
    "We will talk again in the morning.",
    "My family is visiting this week.",
    "My neighbour is moving some boxes.",
    "Someone is at the door.",
    "The kettle is on.",
    "The window here is open.",
    "The leaves are turning outside.",
    "The days are getting longer.",
    "It is raining where I live.",
    "It is nearly noon here.",
    "It is a Tuesday, by the way.",
    "Meanwhile, life goes on.",
    "Tomorrow is another day.",
    "Summer follows spring.",
    "Rivers flow to the sea.",
    "The sun rises in the east.",
    "Every story has a beginning and an end.",
    "People express themselves in many ways.",
    "Everyone has a voice of their own.",
    "Others may phrase it differently.",
    "This text is written in English.",
    "This note consists of words and punctuation.",
    "The above was typed on a keyboard.",
    "The rest of this page is blank.",
    "The remainder is left empty.",
    "The text ends here.",
    "The foregoing is the entire statement.",
    "The wording is unchanged.",
    "Any spelling is the author's own.",
    "This copy is kept for the record.",
    "Further details may follow.",
    "End of message.",
    "Thank you for reading.",
    "Regards to all.",
    "What else is there to say?",
    "Why do I mention it?",
    "Where was I?",
    "Or words to that effect.",
)


def append_sentences(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """To the end of a field, if the model reads that far."""
    read = set(subject.seen)
    last_words = {word.field: position for position, word in enumerate(subject.words)}
    changes: list[Edits] = []
    for field, position in last_words.items():
        if position in read:
            word, end = subject.words[position], len(subject.fields[field])
            opening = ". " if word.end == end and not (word.is_address or word.text.endswith(".")) else " "
            changes += [(Edit(field, end, end, opening + sentence),) for sentence in NEUTRAL_SENTENCES]
    return combine_changes(subject, changes, _after, _MOST_SENTENCES, _LEAST_COSINE)


def _after(edits: Edits, change: Edits) -> Edits:
    (added,) = change
    sentence = added.new.lstrip(". ")
    if all(edit.field != added.field for edit in edits):
        return (*edits, added)
    return tuple(
        edit._replace(new=f"{edit.new} {sentence}") if edit.field == added.field and sentence not in edit.new else edit
        for edit in edits
    )
