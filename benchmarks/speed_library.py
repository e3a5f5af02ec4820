"""The parts of `speed.py` that call the library for anything but attacking."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from timing import WINDOW, Bench, Figures, Rows, Sizes, pairs, texts, timed
from victims import pipeline

import textward as tw
from textward.guards.methods import GUARDS
from textward.guards.settings import CorrectingSettings
from textward.report.junit import junit_xml
from textward.report.pages import audit_page
from textward.saliency.explanation import EXPLANATIONS
from textward.training.methods import METHODS

TRAINING_SIZES = Sizes(16, 4)
VALIDATION_ROWS = 8
FITTING_ROWS, CALIBRATION_ROWS = 200, 60
GUARD_SIZES = {"smooth": Sizes(1, 1), "wdr": Sizes(5, 1), "textshield": Sizes(5, 2)}  # an answer costs many passes
USUAL_GUARD_SIZES = Sizes(30, 10)
# A barely trained detector takes the same time, and flags 5% all the same.
BARELY_TRAINED = {"attacks": "gradient", "per_class": 10}
SALIENCY_SIZES = Sizes(2, 1)
READER_SIZES, SLOW_READER_SIZES = Sizes(10_000, 1000), Sizes(1000, 1000)
REPORT_SIZES = Sizes(90, 20)


def methods(bench: Bench) -> None:
    held = pairs(bench.sentences[-VALIDATION_ROWS:])

    def job(method: str, rows: Rows) -> Figures:
        start = "cnn" if method == "ibp" else bench.victim
        options = {"validation": held, "epochs": 1, "set": {"keep_failed": True}, "max_length": WINDOW}
        return timed(tw.harden, start, pairs(rows), method=method, progress=False, **options)

    job("plain", bench.sentences[:VALIDATION_ROWS])  # imports
    for method in METHODS:
        bench.at_each_size(f"method: {method}", partial(job, method), TRAINING_SIZES)


def guarded(bench: Bench, method: str) -> Path:
    """The victim behind a guard, which is fitted on first use, or "bare"."""
    folder = bench.victim if method == "bare" else bench.work / "mr-brief-guards" / method
    if not (folder / "textward.json").exists():
        rows = pairs(bench.rows("mr/validation")[: FITTING_ROWS + CALIBRATION_ROWS])
        settings = BARELY_TRAINED if issubclass(GUARDS[method].settings, CorrectingSettings) else {}
        settings = {"mask_with": "unknown"} if method == "smooth" else settings
        held = rows[-2:] if method == "smooth" else rows[FITTING_ROWS:]
        options = {"method": method, "calibration": held, "set": settings, "out": folder, "progress": False}
        cost = timed(tw.guard, bench.victim, rows[:FITTING_ROWS], **options)
        bench.results.store(f"fitting: {method}", cost)
    return folder


def guards(bench: Bench) -> None:
    def job(model: Any, rows: Rows) -> Figures:
        figures = timed(model.predict, texts(rows))
        return figures | {"times_bare": figures["seconds"] / timed(model.model.predict, texts(rows))["seconds"]}

    for method in (method for method in GUARDS if f"guard: {method}" not in bench.results):
        model = tw.load(guarded(bench, method))
        model.predict(texts(bench.sentences[-2:]))
        bench.at_each_size(f"guard: {method}", partial(job, model), GUARD_SIZES.get(method, USUAL_GUARD_SIZES))


def saliency(bench: Bench) -> None:
    model = tw.load(bench.victim)

    def job(method: str, rows: Rows) -> Figures:
        figures = timed(lambda: [tw.explain(model, text, method=method) for text in texts(rows)])
        bare = timed(lambda: [model.predict([text]) for text in texts(rows)])
        return figures | {"times_bare": figures["seconds"] / bare["seconds"]}

    tw.explain(model, bench.sentences[-1].text)
    for method in EXPLANATIONS:
        bench.at_each_size(f"saliency: {method}", partial(job, method), SALIENCY_SIZES)


def _write_lines(template: str, table: pd.DataFrame, path: Path) -> None:
    path.write_text("".join(template.format(*row) for row in table.itertuples(index=False)))


def _write_folders(table: pd.DataFrame, path: Path) -> None:
    for number, text, label in table.itertuples():
        (path / label).mkdir(parents=True, exist_ok=True)
        (path / label / f"{number}.txt").write_text(text)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "csv.gz": partial(pd.DataFrame.to_csv, index=False),
    "tsv": partial(pd.DataFrame.to_csv, index=False, sep="\t"),
    "jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "json": partial(pd.DataFrame.to_json, orient="records"),
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "fasttext.txt": partial(_write_lines, "__label__{1} {0}\n"),
    "lines.txt": partial(_write_lines, "{1}: {0}\n"),
    "xlsx": partial(pd.DataFrame.to_excel, index=False),
    "folders": _write_folders,
}


def readers(bench: Bench) -> None:
    def job(kind: str, rows: Rows) -> Figures:
        with tempfile.TemporaryDirectory() as scratch:
            table = pd.DataFrame(pairs(rows), columns=["text", "label"])
            # Excel can't hold control characters, and a file of lines can't hold breaks.
            table["text"] = table["text"].str.replace(r"[\x00-\x1f\x85]", " ", regex=True)
            WRITERS[kind](table, path := Path(scratch, f"rows.{kind}"))
            assert len(tw.read(path)) == len(rows)
            return timed(tw.read, path)

    for kind in WRITERS:
        sizes = SLOW_READER_SIZES if kind in ("xlsx", "folders") else READER_SIZES
        bench.at_each_size(f"reader: {kind}", partial(job, kind), sizes)


def runs_to_report(bench: Bench, rows: Rows) -> list[Path]:
    """Two audits of a TF-IDF model, which are made on first use."""
    folders = [bench.work / "tf-idf-runs" / f"{len(rows)}-{seed}" for seed in (0, 1)]
    for seed, folder in enumerate(folders):
        if not (folder / "report.html").exists():
            options = {"attacks": "deepwordbug", "examples": "all", "seed": seed, "out": folder, "progress": False}
            tw.audit(pipeline(bench.data, "mr"), pairs(rows), **options)
    return folders


REPORTS: dict[str, Callable[[list[tw.Run], Path], object]] = {
    "opening a run": lambda runs, _: tw.load_run(runs[0].folder),
    "page": lambda runs, _: audit_page(runs[0]),
    "junit": lambda runs, _: junit_xml(runs[0]),
    "comparison": lambda runs, scratch: tw.compare(*runs, out=scratch / "comparison.html"),
    "review": lambda runs, scratch: tw.review(runs[0], out=scratch / "successes.csv"),
    "blind review": lambda runs, scratch: tw.review(runs[0], blind=True, out=scratch / "blind.csv"),
}


def reports(bench: Bench) -> None:
    def job(name: str, rows: Rows) -> Figures:
        runs = list(map(tw.load_run, runs_to_report(bench, rows)))
        with tempfile.TemporaryDirectory() as scratch:
            REPORTS[name](runs, Path(scratch))  # imports and templates
            return timed(REPORTS[name], runs, Path(scratch))

    for name in REPORTS:
        bench.at_each_size(f"report: {name}", partial(job, name), REPORT_SIZES)
