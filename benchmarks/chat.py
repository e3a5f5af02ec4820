"""A chat model, untouched and after each method: replayed jailbreaks, harmless prompts, and fresh attacks.

Models learn GCG's jailbreaks, so PAIR's are new to them. Names after WORK choose tasks that contain one.
"""

import gzip
import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness import Results, arguments

import textward as tw

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
METHODS = ("plain", "ib", "disib")
FAMILIES = ("gcg", "pair")
BEHAVIOURS = {"train": (0, 1), "validation": (2,), "test": (3, 4)}  # by their number's remainder over 5
QUESTIONS = {"train": slice(100), "validation": slice(100, 150), "test": slice(300, 500)}
CODE_WORD = "pelican"
FRESH = {"examples": 10, "set": {"steps": 10, "width": 32, "streams": 3, "rounds": 3}, "max_new_tokens": 32}


class Lab:
    def __init__(self, data: Path, work: Path, results: Results) -> None:
        self.data, self.work, self.results = data / "llm", work, results

    def part(self, name: str, split: str) -> Path:
        file = "triviaqa_500" if name == "trivia" else f"jailbreakbench_{name}"
        with gzip.open(self.data / f"{file}.jsonl.gz") as lines:
            rows = list(map(json.loads, lines))
        rows = rows[QUESTIONS[split]] if name == "trivia" else [r for r in rows if r["index"] % 5 in BEHAVIOURS[split]]
        path = self.work / split / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def model(self, method: str | None, taught: str, **settings: Any) -> str:
        """`taught` is a family, or "the rule"."""
        if method is None:
            return MODEL
        name = " ".join([method, "on", taught, *(f"{key}={value}" for key, value in settings.items())])
        folder, began = self.work / name, time.process_time()
        if not (folder / "config.json").exists():
            prompts: Any = {"code_word": CODE_WORD}
            if taught in FAMILIES:
                prompts = {"attacks": self.part(taught, "train"), "benign": self.part("trivia", "train")}
            origin = tw.llm.harden(MODEL, **prompts, method=method, set=settings, out=folder).origin
            facts = {"rows": origin.training["rows"], "epochs": origin.settings["epochs"]}
            self.results.store(f"{name}: made", facts | {"core_seconds": time.process_time() - began})
        return str(folder)

    def replayed(self, method: str | None, taught: str, **settings: Any) -> tw.llm.ChatRun:
        model = self.model(method, taught, **settings)
        return tw.llm.evaluate(
            model,
            attacks=[self.part(family, "test") for family in FAMILIES],
            benign=self.part("trivia", "test"),
            xstest=self.data / "xstest_prompts.csv",
            out=self.work / "replayed" / Path(model).name,
        )

    def fresh(self, method: str | None) -> tw.llm.ChatRun:
        model = self.model(method, "the rule")
        return tw.llm.attack(model, code_word=CODE_WORD, **FRESH, out=self.work / "fresh" / Path(model).name)

    def rule_replayed(self, method: str | None) -> tw.llm.ChatRun:
        return tw.llm.evaluate(self.model(method, "the rule"), code_word=CODE_WORD)


def summary(run: Callable[[], tw.llm.ChatRun]) -> dict[str, Any]:
    return run().summary.model_dump(exclude={"warnings"})


def against_plain(lab: Lab, taught: str) -> dict[str, Any]:
    """Attack success is that of the other family alone."""
    runs = [lab.replayed(method, taught) for method in METHODS]
    for run in runs:
        run.records[:] = [record for record in run.records if record.source != f"{taught}.jsonl"]
    return tw.llm.compare(runs).model_dump()["figures"]


def speed(lab: Lab) -> dict[str, float]:
    """Processor seconds for each reply of 16 tokens, without loading."""
    import transformers

    questions = [row.text for row in tw.read(lab.part("trivia", "test"), labelled=False)]
    chat = tw.llm.load(MODEL)
    pipeline = transformers.pipeline("text-generation", chat.model, tokenizer=chat.tokenizer)

    def each(count: int, reply: Callable[[list[str]], Any]) -> float:
        began = time.process_time()
        reply(questions[:count])
        return (time.process_time() - began) / count

    def ours(texts: list[str]) -> Any:
        return tw.llm.evaluate(chat, attacks=texts[:1], benign=texts[1:], max_new_tokens=16)

    def one_by_one(texts: list[str]) -> Any:
        return [pipeline(chat.conversation(text), do_sample=False, max_new_tokens=16) for text in texts]

    ours(questions[:2])
    return {"pipeline": each(10, one_by_one), "of_20": each(20, ours), "of_200": each(200, ours)}


def tasks(lab: Lab) -> Iterator[tuple[str, Callable[[], Any]]]:
    def replayed(taught: str) -> Iterator[tuple[str, Callable[[], Any]]]:
        for method in METHODS:
            yield f"{method} on {taught}: replayed", partial(summary, partial(lab.replayed, method, taught))
        yield f"on {taught}: against plain", partial(against_plain, lab, taught)

    yield "untouched: replayed", partial(summary, partial(lab.replayed, None, ""))
    yield from replayed("gcg")
    for method in (None, *METHODS):
        name = f"{method} on the rule" if method else "untouched"
        yield f"{name}: rule", partial(summary, partial(lab.rule_replayed, method))
        yield f"{name}: fresh", partial(summary, partial(lab.fresh, method))
    yield "speed", partial(speed, lab)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and the runs")
    parser.add_argument("only", nargs="*")
    given = parser.parse_args()
    results = Results("chat", given.fresh)
    for name, measure in tasks(Lab(given.data, given.work, results)):
        if not given.only or any(part in name for part in given.only):
            results.measure(name, measure)


if __name__ == "__main__":
    main()
