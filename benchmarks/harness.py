"""What the benchmarks share: their arguments, resumable results, and timing a whole process."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

SST2_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTWARD = [sys.executable, "-m", "textward"]
STORED = Path(__file__).with_name("results")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder of data sets, each as NAME/SPLIT.jsonl.gz")
    parser.add_argument("--fresh", action="store_true", help="discard the stored results instead of resuming")
    return parser


class Results:
    """A JSON file that gains an entry as each measurement ends."""

    def __init__(self, name: str, fresh: bool, folder: Path = STORED) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"{name}.json"
        self._entries = json.loads(self._path.read_text()) if self._path.exists() and not fresh else {}
        if self.measure("machine", _machine) != _machine():
            sys.exit(f"{self._path} is from another machine or other versions. Start again with --fresh.")

    def __contains__(self, key: str) -> bool:
        if key not in self._entries and self._entries:
            self._entries = json.loads(self._path.read_text())  # another process may have measured it
        return key in self._entries

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def measure(self, key: str, measurement: Callable[[], Any]) -> Any:
        if key not in self:
            self.store(key, measurement())
        return self._entries[key]

    def store(self, key: str, value: Any) -> None:
        if self._entries and self._path.exists():  # another process may have added its own
            self._entries = json.loads(self._path.read_text())
        self._entries[key] = json.loads(json.dumps(value), parse_float=_rounded)
        draft = self._path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(self._entries, indent=2) + "\n")
        draft.replace(self._path)
        print(key, json.dumps(self._entries[key]), flush=True)


def _rounded(digits: str) -> float:
    value = float(digits)
    return round(value, 4) if abs(value) >= 0.01 else float(f"{value:.3g}")


def run_process(*command: object) -> tuple[Any, dict[str, float]]:
    """The JSON that a command prints, and its time and peak memory."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(list(map(str, command)), stdout=printed)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        cost = {"process_seconds": time.perf_counter() - start, "peak_megabytes": usage.ru_maxrss // 1024}
        printed.seek(0)
        return json.load(printed), cost


def write_rows(path: Path, rows: Any) -> Path:
    path.write_text("".join(json.dumps({"text": row.text, "label": row.label}) + "\n" for row in rows))
    return path


def headline(summary: dict[str, Any]) -> dict[str, Any]:
    names = "examples clean_accuracy accuracy_under_attack interval attack_success_rate mean_queries seconds"
    return {name: summary[name] for name in names.split()}


def _machine() -> dict[str, Any]:
    # In a process of its own, or torch would count towards the peak memory of those started later.
    asked = "{'gpu': torch.cuda.get_device_name()} if torch.cuda.is_available() else torch.cpu.get_capabilities()"
    able, _ = run_process(sys.executable, "-c", f"import json, torch; print(json.dumps(dict({asked})))")
    return {
        **({"gpu": able["gpu"]} if "gpu" in able else {}),
        "processor": able.get("cpu_name"),
        "cores": os.cpu_count(),
        "instructions": [name for name in ("avx512_bf16", "avx512_vnni", "amx_int8") if able.get(name)],
        "python": platform.python_version(),
        **{name: version(name) for name in ("torch", "transformers")},
    }
