import csv
import json
import random
import re

import openpyxl
import pytest
from auditing.gated import command, known_rows
from parts import folder_contents, keyword_model

import textward as tw
from textward.auditing.review import _widened
from textward.auditing.statistics import wilson_interval

QUICK = {"attacks": "deepwordbug", "examples": "all"}


@pytest.fixture(scope="module")
def run():
    """40 survivors and 60 successes."""
    return tw.audit(keyword_model(), known_rows(40, 60), **QUICK)


def rows_of(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def saved(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def filled(run, sheet, void):
    """People agree with every label, except on the first `void` edited texts."""
    header, *rows = rows_of(sheet.file)
    edited = {record.adversarial_text for record in run.records}
    for row in rows:
        row[2] = "negative" if row[1] in edited and (void := void - 1) >= 0 else " Positive"
    return [header, *rows]


def test_no_cell_is_a_formula_under_any_separator(tmp_path):
    starts = ["=1+1", "+1", "-2+3", "@SUM(1)", " =1", "\t=1", "\r=1", "a;=1+1", 'a;"=1', "a\n=1", "＝1", "\0\ud800"]
    run = tw.audit(keyword_model(), [(f"{start} good", "positive") for start in starts], **QUICK, out=tmp_path)
    sheet = tw.review(tmp_path)
    assert sheet.successes == len(starts) == sum(record.outcome == "fooled" for record in run.records)
    header, *rows = rows_of(sheet.file)
    assert rows[0][header.index("text")] == "'=1+1 good"
    assert [int(row[0]) for row in rows] == list(range(len(starts)))
    for file in (sheet.file, tw.review(tmp_path, blind=True).file):
        cells = [cell for separator in ",;\t" for row in rows_of(file, separator) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[=+\-@＝]", cell)]


def test_the_blind_sheet_gives_nothing_away(run, tmp_path):
    sheet = tw.review(run, blind=True, examples=20, out=tmp_path / "a.csv")
    header, *rows = rows_of(sheet.file)
    assert (header, sheet.successes, sheet.originals) == (["item", "text", "verdict", "choices"], 20, 20)
    assert {tuple(row[2:]) for row in rows} == {("", "negative / positive / unsure")}
    assert all(re.fullmatch("[a-z]{12}" + rows[0][0][12:], row[0]) for row in rows)
    numbers = [int(row[1].split()[-1]) for row in rows]
    assert len(set(numbers)) == 40 and numbers != sorted(numbers)  # no text is there in both forms
    kinds = [row[1].startswith("good film") for row in rows]
    assert 5 < sum(kinds[:20]) < 15
    assert rows_of(tw.review(run, blind=True, examples=20, out=tmp_path / "a.csv").file)[1:] == rows
    assert rows_of(tw.review(run, blind=True, examples=20, seed=1, out=tmp_path / "b.csv").file)[1:] != rows


def test_verdicts_are_read_as_spreadsheets_save_them(run, tmp_path):
    header, *rows = filled(run, tw.review(run, blind=True, examples=20, out=tmp_path / "sheet.csv"), void=5)
    table = [[*header, "notes"], *([*row, "hm, hard"] for row in sorted(rows)), [""] * 5]
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    files = [
        saved(tmp_path / "plain.csv", table, "utf-8-sig"),
        saved(tmp_path / "german.csv", table, "cp1252", ";"),
        saved(tmp_path / "unicode.txt", table, "utf-16", "\t"),
        tmp_path / "book.xlsx",
    ]
    for file in files:
        result = tw.review(run, verdicts=file)
        assert (result.edited.judged, result.edited.share, result.originals.share) == (20, 0.75, 1)
        assert result.accuracy_under_attack == pytest.approx(0.4 + 0.6 * 0.25)
    low, high = wilson_interval(0.55, [1.0] * 100)
    assert result.interval[0] < low - 0.02 and result.interval[1] > high + 0.02


def test_with_every_success_judged_only_the_audit_is_a_sample(run, tmp_path):
    table = filled(run, tw.review(run, blind=True, examples=60, out=tmp_path / "sheet.csv"), void=15)
    result = tw.review(run, verdicts=saved(tmp_path / "done.csv", table))
    assert result.interval == pytest.approx(wilson_interval(0.55, [1.0] * 100))


def test_a_small_class_is_weighted_back_to_the_file(tmp_path):
    rows = [*known_rows(0, 30), *((f"bad awful film {row}", "negative") for row in range(470))]
    run = tw.audit(keyword_model(), rows, attacks="deepwordbug", examples=60)
    table = filled(run, tw.review(run, blind=True, out=tmp_path / "sheet.csv"), void=15)
    result = tw.review(run, verdicts=saved(tmp_path / "done.csv", table))
    assert (result.unreviewed_accuracy, result.accuracy_under_attack) == pytest.approx((0.94, 0.97))


@pytest.mark.parametrize(("fooled", "void", "judged"), [(0.7, 0.3, 20), (0.9, 0.05, 10), (0.3, 0.5, 30)])
def test_the_interval_covers_the_truth(fooled, void, judged):
    draw, covered = random.Random(0), 0
    for _ in range(500):
        lost = sum(draw.random() < fooled for _ in range(200))
        share = sum(draw.random() < void for _ in range(judged)) / judged
        accuracy = 1 - lost / 200 * (1 - share)
        sampled = wilson_interval(accuracy, [1.0] * 200)
        low, high = _widened(accuracy, sampled, lost / 200, share, [1.0] * judged, [1.0] * lost)
        covered += low <= 1 - fooled * (1 - void) <= high
    assert covered >= 0.92 * 500


def test_slips_blanks_and_several_people(run, tmp_path):
    sheet = tw.review(run, blind=True, examples=20, out=tmp_path / "sheet.csv")
    header, *rows = filled(run, sheet, void=0)
    unsure = saved(tmp_path / "unsure.csv", [header, *([*row[:2], "unsure", row[3]] for row in rows)])
    result = tw.review(run, verdicts=[saved(tmp_path / "sure.csv", [header, *rows]), unsure])
    assert (result.edited.share, result.accuracy_under_attack, result.allowing_for_slips) == pytest.approx(
        (0.5, 0.7, 0.4)
    )
    rows[0][2] = ""
    result = tw.review(run, verdicts=saved(tmp_path / "gap.csv", [header, *rows]))
    assert (result.edited.judged + result.originals.judged, result.warnings[0].code) == (39, "blank_verdicts")
    for column, value, cause in [(2, "postive", "none of"), (0, "bbbbbbbbbbbb", "not of this run")]:
        rows[0][column] = value
        with pytest.raises(tw.InputError, match=cause):
            tw.review(run, verdicts=saved(tmp_path / "bad.csv", [header, *rows]))
    with pytest.raises(tw.InputError, match="No edited text has a verdict"):
        tw.review(run, verdicts=sheet.file)


def test_the_command_harms_neither_the_run_nor_a_filled_sheet(tmp_path, monkeypatch, capsys):
    run = tw.audit(keyword_model(), known_rows(10, 10), **QUICK, out=tmp_path)
    before = folder_contents(tmp_path)
    assert "10 edited texts and 10 originals" in command(monkeypatch, capsys, "review", tmp_path, "--blind")[1]
    file = saved(tmp_path / "blind.csv", filled(run, tw.review(run, blind=True), void=2))
    for arguments in (["--blind"], ["--out", tmp_path / "records.jsonl"], ["--verdicts", file, "--out", file]):
        status, _, message = command(monkeypatch, capsys, "review", tmp_path, *arguments)
        assert status == 2 and "exists and is not" in message
    rescoring = ["review", tmp_path, "--verdicts", file, "--out", tmp_path / "review.json"]
    assert "accuracy under attack is 60.0%" in command(monkeypatch, capsys, *rescoring)[1]
    printed = json.loads(command(monkeypatch, capsys, *rescoring, "--json")[1])
    assert printed == json.loads((tmp_path / "review.json").read_text())
    assert before.items() <= folder_contents(tmp_path).items()


def test_deleted_rows_are_noticed_and_a_sheet_may_be_shared_out(run, tmp_path):
    header, *rows = filled(run, tw.review(run, blind=True, examples=20, out=tmp_path / "sheet.csv"), void=0)
    ann = saved(tmp_path / "ann.csv", [header, *rows[:25]])
    bo = saved(tmp_path / "bo.csv", [header, *([*row[:2], "pos", row[3]] for row in rows[25:])])
    [warning] = tw.review(run, verdicts=ann).warnings
    assert warning.code == "missing_rows" and warning.message.startswith("15 of the 40 ")
    whole = tw.review(run, verdicts=[ann, bo], label_map="pos=positive")
    assert (whole.edited.judged, whole.edited.share, whole.warnings) == (20, 1, [])
    earlier = saved(tmp_path / "earlier.csv", [header, *([row[0][:12], *row[1:]] for row in rows)])
    assert tw.review(run, verdicts=earlier) == whole
    for options, cause in [
        ({"verdicts": [ann, bo, str(ann)]}, "twice"),
        ({"verdicts": []}, "names no file"),
        ({"verdicts": 5}, "Expected a path"),
        ({"out": 5}, "Expected a path"),
    ]:
        with pytest.raises(tw.InputError, match=cause):
            tw.review(run, **options)
