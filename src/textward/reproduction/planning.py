"""From a cell's case to the jobs whose figures fill it."""

from typing import Any, NamedTuple

from textward.api.attack_choice import AttackChoice
from textward.api.training_start import chosen_method, parsed_settings
from textward.chat.settings import CHAT_METHODS, chat_method
from textward.errors import InputError
from textward.guards.methods import find_guard
from textward.models.network_names import NETWORK_NAMES, names_new_network
from textward.reproduction import jobs
from textward.reproduction.cases import Case
from textward.reproduction.job_list import Given, JobList

UNTOUCHED = "none"
JAILBREAKS = ("gcg", "pair")
_OF_DETECTION = ("f1", "false_alarms")


class Source(NamedTuple):
    job: jobs.Job
    figure: str


class Sources(NamedTuple):
    protocol: Source | None = None
    audit: Source | None = None


def sources(job_list: JobList, given: Given, seed: int) -> Sources:
    """Names and settings are checked here, so that a mistake shows before the first training."""
    case = job_list.case(given)
    measure = case.measure
    if measure in ("jailbroken", "answered"):
        return Sources(_chat(case, seed))
    if measure == "silhouette":
        methods = dict.fromkeys([*case.beside, case.method])
        models = tuple(_training(job_list.case(given | {"method": method}), seed) for method in methods)
        return Sources(Source(jobs.Studying(models=models), f"silhouette of {case.method}"))

    system = _system(case, seed)
    if measure in _OF_DETECTION and not (case.guard and find_guard(case.guard).detector):
        raise InputError(f"The measure {measure} needs a guard with a detector.")
    if measure == "clean":
        scoring = jobs.Scoring(system=system, examples=case.clean_examples)
        return Sources(Source(scoring, "clean") if case.protocol else None, Source(scoring, "noise_free"))
    default = jobs.Auditing(system=system, examples=case.audit_examples, alone=measure == "seconds")
    if case.attack is None:
        if measure == "replayed":
            raise InputError("The measure replayed needs an attack.")
        if unused := given.keys() & {"limits", "options"}:
            raise InputError(
                f'{unused.pop()} does not change the default audit. Add attack = "auto" for one that it does.'
            )
        return Sources(audit=Source(default, measure))
    if measure == "seconds":
        return Sources(Source(_attack(case, system, alone=True), measure))
    if measure not in ("replayed", *_OF_DETECTION):
        return Sources(Source(_attack(case, system), measure), Source(default, measure))

    undefended = {key: value for key, value in given.items() if key not in ("method", "set")}
    victim = _training(case if case.method == "plain" else job_list.case(undefended), seed)
    made, defended = _attack(case, victim), _system(case, seed, case.attack if case.leave_out else None)
    replay = made if defended.key == victim.key else jobs.Replaying(system=defended, source=made)
    return Sources(Source(replay, measure), Source(default, "attacked" if measure == "replayed" else measure))


def _rows(case: Case) -> jobs.Rows:
    cut = case.model_dump(include={"hub", "hub_columns", "train_rows", "spare_rows"})
    return jobs.Rows(name=case.data, folder=case.folder or case.data, **cut)


def _training(case: Case, seed: int) -> jobs.Training:
    parsed_settings(chosen_method(case.method), case.set, None)
    chosen = case.model_dump(include={"method", "set", "max_length"})
    start = case.start or case.model
    if start in NETWORK_NAMES and not names_new_network(start):
        raise InputError(f"the folder {start} here would stand in for a new one. Run elsewhere, or write ./{start}.")
    return jobs.Training(rows=_rows(case), start=start, seed=seed, **chosen)


def _system(case: Case, seed: int, unseen_attack: str | None = None) -> jobs.System:
    model = _training(case, seed)
    if case.guard is None:
        return model
    guard = find_guard(case.guard)
    guard.settings.parse(case.guard_set)
    attacks = [name for name in case.detector_attacks if name != unseen_attack] if guard.detector else []
    AttackChoice(attacks)
    if attacks and not case.spare_rows:
        raise InputError(f"detector_attacks need spare_rows, and the data {case.data} has none.")
    if case.even_odds and guard.name not in ("textshield", "wdr"):
        raise InputError(f"even_odds is for textshield and wdr, whose scores are odds, and not for {guard.name}.")
    return jobs.Guarding(
        model=model,
        method=guard.name,
        set=case.guard_set,
        false_alarms=case.false_alarms,
        even_odds=case.even_odds,
        evidence=tuple(jobs.Evidence(model=model, attack=name, examples=case.detector_rows) for name in attacks),
    )


def _attack(case: Case, system: jobs.System, alone: bool = False) -> jobs.Auditing:
    AttackChoice(case.attack)
    chosen = case.model_dump(include={"attack", "limits", "examples"})
    chosen["options"] = case.options.model_dump(exclude_none=True)
    return jobs.Auditing(system=system, alone=alone, **chosen)


def _chat(case: Case, seed: int) -> Source:
    if case.measure == "jailbroken" and case.attack not in JAILBREAKS:
        raise InputError(f"The measure jailbroken needs an attack: {' or '.join(JAILBREAKS)}.")
    shared: dict[str, Any] = {"rows": _rows(case), "start": case.start or case.model}
    shared["chat_template"], trained = case.chat_template, None
    if case.method != UNTOUCHED:
        CHAT_METHODS[chat_method(case.method)].parse(case.set)
        trained = jobs.ChatTraining(**shared, method=case.method, set=case.set, seed=seed)
    evaluation = jobs.ChatEvaluation(**shared, trained=trained, examples=case.examples)
    return Source(evaluation, "answered" if case.measure == "answered" else f"jailbroken by {case.attack}")
