"""ward beside plain fine-tuning, the best other method and the other guards, and attempts to break it.

Several copies share the tasks, which come in order of importance. Names after WORK choose those that contain one.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from harness import Results, arguments, headline
from rapidfuzz.distance import OSA
from ward_systems import System, Workshop

import textward as tw
from textward.text.tones import tones

EXAMPLES = {"mr": 200, "sst2_sentences": 150, "ag_news": 48, "sms_spam": 40, "yelp_polarity": 24}
FEWER = 100  # for the ablation, the other seeds and the papers' attacks
SURVIVORS = 30
STOCK = ("textfooler", "textbugger", "deepwordbug", "pwws")
PUBLISHED = {"mr": "mr_yoo2020", "ag_news": "ag_news_sourati2024"}

Task = tuple[str, Callable[[], Any]]


def audit(shop: Workshop, system: System, name: str, rows: Any = None, **options: Any) -> tw.Run:
    out = shop.work / system.name / name
    if (out / "report.html").exists():
        return tw.load_run(out)
    rows = shop.rows(system, "test") if rows is None else rows
    return tw.audit(shop.folder(system), rows, out=out, progress=False, **options)


def default_audit(shop: Workshop, system: System, examples: int) -> dict[str, Any]:
    run = audit(shop, system, "auto", examples=examples)
    fooled = [record for record in run.records if record.outcome == "fooled"]
    kinds = Counter(kind_of(record.text[edit.start : edit.end], edit.new) for record in fooled for edit in record.edits)
    return headline(run.summary.model_dump()) | {
        "classes": {name: figures.accuracy_under_attack for name, figures in run.summary.classes.items()},
        "stages": Counter(record.stage for record in fooled),
        "edits": kinds,
        "one_edit": sum(len(record.edits) == 1 for record in fooled),
    }


def kind_of(word: str, new: str) -> str:
    if not new.isascii():
        return "look-alike"
    if OSA.distance(word, new) > 1:
        return "synonym"
    return "mark" if new[:-1] == word and not new[-1].isalnum() else "word" if new.lower() in tones() else "non-word"


def other_audit(shop: Workshop, system: System, name: str, **options: Any) -> dict[str, Any]:
    return headline(audit(shop, system, name, **options).summary.model_dump())


def on_survivors(shop: Workshop, system: System, name: str, **options: Any) -> dict[str, Any]:
    """What the default audit missed."""
    records = audit(shop, system, "auto", examples=EXAMPLES[system.data]).records
    rows = [(record.text, record.label) for record in records if record.outcome == "survived"]
    rows = rows[: options.pop("most", SURVIVORS)]
    run = audit(shop, system, name, rows, examples="all", **options)
    fooled = [record for record in run.records if record.outcome == "fooled"]
    edits = [[(record.text[edit.start : edit.end], edit.new) for edit in record.edits] for record in fooled]
    kinds = Counter(kind_of(*edit) for own in edits for edit in own)
    return {"survivors": len(rows), "fooled": len(fooled), "edits": kinds, "mean_queries": run.summary.mean_queries}


def settings_used(shop: Workshop, system: System) -> dict[str, Any]:
    """Making the system stores its clean accuracy."""
    return tw.load(shop.folder(system)).origin.settings


def replayed(shop: Workshop, system: System) -> dict[str, Any]:
    file = shop.data / "adversarial" / f"{PUBLISHED[system.data]}.jsonl.gz"
    return other_audit(shop, system, "published", replay=file)


def prediction_time(shop: Workshop, system: System) -> dict[str, float]:
    """Over the bare model's, on texts that neither has seen, in turns."""
    guarded, texts = tw.load(shop.folder(system)), [row.text for row in shop.rows(system, "test")][:1000]
    seconds = [0.0, 0.0]
    for start in range(0, len(texts), 100):
        for turn, model in enumerate((guarded.model, guarded)):
            began = time.process_time()
            model.predict(texts[start : start + 100])
            seconds[turn] += (time.process_time() - began) * bool(start)  # the first turn loads the tables
    return {"over_bare": seconds[1] / seconds[0]}


def tasks(shop: Workshop) -> Iterator[Task]:
    def auto(system: System, most: int = 200) -> Task:
        return f"{system.name}: auto", partial(default_audit, shop, system, min(most, EXAMPLES[system.data]))

    def task(system: System, name: str, measure: Any, **options: Any) -> Task:
        return f"{system.name}: {name}", partial(measure, shop, system, name, **options)

    def stock(data: str) -> Iterator[Task]:
        for attack in STOCK:
            options = {"attacks": attack, "limits": "stock", "examples": FEWER}
            yield from (task(system, attack, other_audit, **options) for system in (plain(data), ward(data)))

    ward, plain = (partial(System, method=method, guard=guard) for method, guard in (("ward", "ward"), ("plain", None)))
    yield from map(auto, (plain("mr"), ward("mr"), System("mr", "fat")))
    for data in ("sst2_sentences", "yelp_polarity"):
        yield from (auto(ward(data)), auto(plain(data)))
    for guard in ("clean", "ward", "textshield"):
        yield auto(plain("mr", guard=guard), FEWER)
    yield from (auto(ward("mr", guard=guard), FEWER) for guard in (None, "clean"))
    yield auto(System("mr", "fat", "ward"), FEWER)
    yield from (auto(ward("mr", seed=seed), FEWER) for seed in (1, 2))
    for without in ("share", "step_size", "tie"):
        yield auto(ward("mr", settings=((without, 0),)), FEWER)
    yield from stock("mr")
    for data in ("sms_spam", "ag_news"):
        yield from (auto(ward(data)), auto(plain(data)))
    for data in ("german_sentiment", "chinese_waimai"):
        yield from ((f"{s.name}: settings", partial(settings_used, shop, s)) for s in (plain(data), ward(data)))
    for system in (ward("mr"), ward("ag_news"), plain("mr", guard="ward"), plain("mr", guard="textshield")):
        yield f"{system.name}: time", partial(prediction_time, shop, system)
    unseen = shop.data / "lexicons" / "counterfitted_neighbors_top8_d0.7.json.gz"
    yield task(ward("mr"), "unseen synonyms", on_survivors, synonyms=unseen, effort="quick")
    for attack in ("bert-attack", "charmer"):
        yield task(ward("mr"), attack, on_survivors, attacks=attack, max_queries=2000)
    yield task(ward("mr"), "exhaustive", on_survivors, attacks="exhaustive", max_changed=0.01, most=10)
    yield task(ward("mr"), "thorough", on_survivors, effort="thorough", max_queries=40_000, most=6)
    for data in PUBLISHED:
        yield from ((f"{s.name}: published", partial(replayed, shop, s)) for s in (plain(data), ward(data)))
    yield from stock("sst2_sentences")
    yield auto(plain("sst2_sentences", guard="clean"))
    yield from (auto(system("mr", start="distilbert", settings=(("epochs", 1),)), 60) for system in (plain, ward))
    yield auto(System("mr", "disib+freelb"), FEWER)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and the runs")
    parser.add_argument("only", nargs="*")
    parser.add_argument("--results", default="ward", help="their file's name; one file holds one machine's")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    results = Results(given.results, given.fresh)
    for name, measure in tasks(Workshop(given.data, given.work, results)):
        if not given.only or any(part in name for part in given.only):
            try:
                with FileLock(given.work / f"{name}.task", timeout=0):
                    results.measure(name, measure)
            except Timeout:
                continue


if __name__ == "__main__":
    main()
