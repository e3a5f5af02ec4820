"""Times every attack, training method, guard, saliency map, reader and report, in Python, as a command and over HTTP.

Each runs on sentences, on ten times as many, and on long reviews. Repeating the command resumes it.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name

from harness import Results, arguments
from timing import Bench

USUAL = {
    "attacks": "speed_attacks:every_attack",
    "lengths": "speed_attacks:sentences_and_reviews",
    "methods": "speed_library:methods",
    "guards": "speed_library:guards",
    "saliency": "speed_library:saliency",
    "readers": "speed_library:readers",
    "reports": "speed_library:reports",
    "commands": "speed_interfaces:commands",
    "http": "speed_interfaces:http",
}
ON_REQUEST = {
    "textattack": "against_textattack:measure",
    "profile": "speed_attacks:profile",
    "screening": "speed_attacks:screening",
}
WITH_OWN_FILE = {
    "captum": "saliency_speed:measure",
    "trainer": "training_speed:measure",
    "guard-costs": "guard_costs:measure",
}
PARTS = USUAL | ON_REQUEST | WITH_OWN_FILE


def run_part(name: str, chosen: argparse.Namespace) -> None:
    resolve_name(PARTS[name])(Bench(chosen.data, chosen.work, chosen.results, chosen.fresh, chosen.textattack))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models")
    parser.add_argument("parts", nargs="*", choices=PARTS, help=f"by default, {', '.join(USUAL)}")
    parser.add_argument("--textattack", metavar="PYTHON", help="that of an environment with TextAttack 0.3.11")
    parser.add_argument("--results", type=Path, help="a folder for the figures; by default, WORK")
    chosen = parser.parse_args()
    chosen.parts, chosen.results = chosen.parts or list(USUAL), chosen.results or chosen.work
    if "textattack" in chosen.parts and not chosen.textattack:
        parser.error("the part textattack needs --textattack PYTHON")
    if set(chosen.parts) - WITH_OWN_FILE.keys():
        Results("speed", chosen.fresh, chosen.results)
    # A process for each part, so that none finds another's caches warm, or counts its memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in chosen.parts:
            pool.submit(run_part, name, chosen).result()


if __name__ == "__main__":
    main()
