"""Runs and comparisons built by hand."""

import random
from dataclasses import replace
from pathlib import Path

from textward.auditing.records import (
    ComparedRun,
    Comparison,
    Engine,
    Figures,
    Notice,
    Population,
    Record,
    Run,
    Settings,
    StageFigures,
    Summary,
    WordEdit,
)
from textward.auditing.statistics import paired_difference, record_weights, weighted_mean, wilson_interval
from textward.auditing.summary import summarise

FORMAT_1 = Path(__file__).parents[1] / "auditing" / "released" / "format-1"
SETTINGS = Settings(
    model="distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    model_fingerprint="5d41402abc4b2a76",
    classes=["negative", "positive"],
    thresholds={},
    max_length=128,
    precision="auto",
    data="reviews.csv",
    data_fingerprint="7d793037a0760186",
    examples=200,
    seed=0,
    attacks=["gradient", "greedy", "beam"],
    limits="standard",
    limits_version=1,
    max_changed=0.2,
    max_queries=2000,
    protect=[],
    lexicon="wordnet",
    lexicon_fingerprint="9e107d9d372bb682",
    sentence_encoder="sentence-transformers/all-MiniLM-L6-v2",
)
HOSTILE = [
    "</script><script>window.ran = true</script>",
    '"><img src="x.png" onerror="window.ran = true"><!--<script>',
    "</title></style></option></select><svg onload='window.ran = true'>",
    "{{ 7 * 191 }} {% raw %} ${7 * 191}",
    "\u202eevil\u2067 שלום\u2028",
    "lone \ud800 and nul \x00",
    "z" + "\u0301\u0316" * 500,
    "line\n" * 400,
    "W" * 1_000_000,
]


def record(outcome="survived", text="a fine film", label="positive", **changes):
    stopped = "exhausted" if outcome == "survived" else outcome
    prediction = {"misclassified": "negative" if label == "positive" else "positive", "error": None}.get(outcome, label)
    fields = {"row": 0, "prediction": prediction, "queries": 10, "forward_passes": 8, "stopped": stopped} | changes
    return Record(text=text, label=label, outcome=outcome, **fields)


def edit(text, old, new, field="text"):
    return WordEdit(field=field, start=text.index(old), end=text.index(old) + len(old), new=new)


def fooled(text="a fine film", swaps=(("fine", "fien"),), label="positive", **changes):
    fields = {
        "attack": "gradient",
        "adversarial_prediction": "negative" if label == "positive" else "positive",
        "edits": [edit(text, old, new) for old, new in swaps],
    }
    return record("fooled", text, label, **fields | changes)


def figures(records, weights):
    def share(*outcomes):
        return weighted_mean([record.outcome in outcomes for record in records], weights)

    clean, attacked = share("fooled", "survived"), share("survived")
    return Figures(
        examples=len(records),
        clean_accuracy=clean,
        accuracy_under_attack=attacked,
        interval=wilson_interval(attacked, weights) if records else None,
        attack_success_rate=share("fooled") / clean if clean else None,
        mean_queries=weighted_mean([record.queries for record in records], weights) if clean else None,
        errors=sum(record.outcome == "error" for record in records),
    )


def run_of(records, class_rows=None, left_out=0, warnings=(), **settings):
    """A run of `records`, weighted if `class_rows` is given."""
    records = [record.model_copy(update={"row": row}) for row, record in enumerate(records)]
    groups = {name: [] for name in class_rows or {}}
    for record in records:
        groups.setdefault(record.label, []).append(record)
    rows = class_rows or {name: len(group) for name, group in groups.items()}
    population = Population(class_rows=rows, left_out=left_out, weighted=bool(class_rows))
    classes = {name: figures(group, [1.0] * len(group)) for name, group in groups.items()}
    sampled = [name for name in classes if groups[name]]
    summary = Summary(
        **dict(figures(records, record_weights(records, population))),
        seconds=41.3,
        classes=classes,
        weakest_class=min(sampled, key=lambda name: classes[name].accuracy_under_attack, default=None),
        left_out=left_out,
        proven=sum(record.stopped == "proven" for record in records),
        warnings=list(warnings),
    )
    engine = Engine(name="bfloat16", device="cpu", tolerance=0.25)
    versions = {"textward": "0.1.0", "torch": "2.6.0"}
    return Run(SETTINGS.model_copy(update=settings), population, engine, versions, summary, records)


def typical_run(examples=200, survival=0.2, **options):
    """Reviews, with every outcome but errors and every kind of edit."""
    draw = random.Random(0)
    swaps = {
        "positive": {"warm": "wram", "clever": "clеver", "moving": "stirring", "best": "bset", "funny": "comic"},
        "negative": {"dull": "duII", "tired": "weary", "terrible": "tеrrible", "worst": "wrost", "mess": "muddle"},
    }
    texts = {
        "positive": "A warm, clever and moving story, with the best cast of the year and a funny last act.",
        "negative": "A dull, tired sequel with a terrible script; the worst of the series and a mess to the end.",
    }
    records = []
    for _ in range(examples):
        label, luck = draw.choice(list(texts)), draw.random()
        changed = draw.sample(list(swaps[label].items()), draw.choices([1, 2, 3, 4, 5], [9, 6, 3, 2, 1])[0])
        attack = draw.choices(SETTINGS.attacks, [7, 2, 1])[0]
        if luck > 0.91:
            records.append(record("misclassified", texts[label], label))
        elif luck < survival:
            records.append(record("survived", texts[label], label, queries=640))
        else:
            records.append(fooled(texts[label], changed, label, attack=attack, queries=30 * len(changed)))
    return run_of(records, **options)


def stage(name, attacked=0, fooled=0, after=None, queries=None, skipped=None, attack="auto"):
    return StageFigures(
        attack=attack,
        stage=name,
        attacked=attacked,
        fooled=fooled,
        accuracy_after=after,
        mean_queries=queries,
        skipped=skipped,
    )


def staged(run, stages):
    """`run` with its stages, and with the figures apart that its records imply."""
    return replace(run, summary=summarise(run.records, run.population, stages, 41.3, run.summary.warnings))


def appended(text, new):
    return WordEdit(field="text", start=len(text), end=len(text), new=new)


def cascade_run(**settings):
    """Ten examples: one wrong, six fooled and three survivors. Alone, held-out fools two and append five."""
    text, two_swaps = "a fine film", [("fine", "fien"), ("film", "flim")]
    records = [fooled(attack="auto", stage="greedy")] * 3 + [fooled(swaps=two_swaps, attack="auto", stage="greedy")]
    records += [fooled(swaps=two_swaps, attack="auto", stage="beam"), fooled(attack="auto", stage="held-out")]
    records += [record(stopped="effort"), record(stopped="effort"), record(stopped="proven")]
    for row, each in enumerate(records):
        apart = {
            "held-out": [edit(text, "fine", "dandy")] if row in (0, 5) else [],
            "append": [appended(text, " and true is true")] if row in (0, 1, 2, 3, 8) else [],
        }
        records[row] = each.model_copy(update={"apart": apart, "stage_queries": {"auto/held-out": 4, "append": 2}})
    stages = [
        stage("gradient", after=0.9, skipped="gradient"),
        stage("greedy", 9, 4, 0.5, 40),
        stage("beam", 5, 1, 0.4, 1200),
        stage("newcomer", 4, 0, 0.4, 7),
        stage("held-out", 9, 1, 0.3, 4),
        stage("shrinking", 2, 0, 0.3, 12.5),
    ]
    settings = {"attacks": ["auto", "append"], "sentence_level": ["append"], "effort": "normal"} | settings
    return staged(run_of([*records, record("misclassified")], **settings), stages)


def sentence_run():
    text = "It is a fine film, " + "with a cast to match, " * 12 + "and I liked it."
    records = [
        fooled(text, [(text, "I liked the film and " + "its matching cast, " * 12 + "truly.")], attack="paraphrase"),
        fooled(text, (), edits=[appended(text, " Or so they say.")], attack="append"),
        record(),
        record(),
    ]
    stages = [stage(None, 4, 1, 0.75, 8, attack="paraphrase"), stage(None, 3, 1, 0.5, 20, attack="append")]
    names = ["paraphrase", "append"]
    return staged(run_of(records, attacks=names, sentence_level=names, paraphraser="some/t5"), stages)


def hostile_run(text):
    """A run with `text` wherever a user's words can reach."""
    whole = [WordEdit(field=field, start=0, end=len(text), new=text + "!") for field in ("text", "text_pair")]
    records = [
        fooled(text, (), text, text_pair=text, edits=whole, attack=text, adversarial_prediction=text),
        fooled(f"{text} good {text}", [(" good ", text)], text),
        record("survived", text, text),
        record("error", text, text, error=text),
    ]
    names = dict.fromkeys(["model", "data", "lexicon", "sentence_encoder", "limits"], text)
    lists = {name: [text] for name in ["classes", "attacks", "protect"]}
    return run_of(records, warnings=[Notice(code=text, message=text)], thresholds={text: 0.5}, **names, **lists)


def hostile_cascade(text):
    """The same for stages, targets and figures apart."""
    apart = {text: [appended(text, text)]}
    records = [fooled(attack="own", stage=text, apart=apart), record(text=text, stopped="proven", apart=apart)]
    names = dict.fromkeys(["effort", "only_class", "target", "masked_model", "paraphraser"], text)
    run = run_of(records, attacks=["own", text + "!", text], sentence_level=[text], vouched=[text + "!"], **names)
    return staged(
        run, [stage(text, 2, 1, 0.5, 3, attack="own"), stage(text, after=0.5, skipped=text, attack=text + "!")]
    )


def comparison_of(runs, unpaired=0):
    """A comparison of `runs`, a dictionary by name."""
    first = next(iter(runs.values()))

    def difference(run, *outcomes):
        before, after = ([record.outcome in outcomes for record in side.records] for side in (first, run))
        return None if run is first else paired_difference(before, after, record_weights(run.records, run.population))

    compared = [
        ComparedRun(
            run=name,
            model=run.settings.model,
            figures=run.summary,
            classes=run.summary.classes,
            warnings=run.summary.warnings,
            clean_difference=difference(run, "fooled", "survived"),
            difference=difference(run, "survived"),
        )
        for name, run in runs.items()
    ]
    shared = first.settings.model_dump(include={"data", "attacks", "limits", "target", "sentence_level", "vouched"})
    return Comparison(examples=len(first.records), unpaired=unpaired, runs=compared, **shared)
