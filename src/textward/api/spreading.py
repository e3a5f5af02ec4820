"""`audit --workers` and `--ray`: what is asked for, and how a worker sets the same audit up for itself."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from textward.api.aids import load_aids
from textward.api.attack_choice import AttackChoice, Attacks
from textward.api.loading import PYTHON_OBJECT, load
from textward.attacks.limits import named_limits
from textward.attacks.requests import Aid
from textward.auditing.plan import Plan, Terms
from textward.auditing.records import Settings
from textward.auditing.runner import Aids, Audit
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.derived import Derived
from textward.models.model_options import ModelOptions, is_url
from textward.options import whole_number
from textward.storage import is_folder
from textward.text.lexicon import load_lexicon

_MODEL, _ATTACKS = "The model", "The edit source"
_FORWARDED = ("TEXTWARD_TRUST", "XDG_CONFIG_HOME")  # which of a guard's code this user trusts; never a key


class LimitsGiven(NamedTuple):
    name: str
    synonyms: str | os.PathLike[str] | None
    max_changed: float | None
    protect: tuple[str, ...]
    edit: str


@dataclass(frozen=True)
class Spread:
    workers: int | None
    address: str | None
    model: Any
    loading: dict[str, Any]
    device: str | None

    @classmethod
    def asked_for(
        cls, workers: object, ray: object, model: Any, loading: dict[str, Any], device: str | None, *, replay: bool
    ) -> Spread | None:
        """None where this process does the work."""
        count = None if workers is None else whole_number("--workers", workers, least=1)
        if ray is None and count in (None, 1):
            return None
        flag = "--workers" if ray is None else "--ray"
        if replay:
            raise InputError(f"{flag} cannot be used with --replay, which has no search to spread. Leave it out.")
        if str(device).startswith("cuda:"):
            raise InputError(f"With {flag}, Ray hands out the GPUs. Use --device cuda, and CUDA_VISIBLE_DEVICES.")
        if find_spec("ray") is None:
            raise InputError(f"{flag} needs Ray: pip install 'textward[ray]'")
        if ray not in (None, "auto"):
            from textward.auditing.spread.cluster import host_and_port

            host_and_port(str(ray))
        return cls(count, None if ray is None else str(ray), model, loading, device and str(device))

    @property
    def own_device(self) -> str | None:
        """This process needs the model too, but leaves the GPUs to the workers. It moves no model unasked."""
        return "cpu" if self.device or self._from_files else None

    @property
    def _from_files(self) -> bool:
        name = ModelOptions.split(self.model, {})[0]
        is_other = isinstance(name, str) and (is_url(name) or PYTHON_OBJECT.fullmatch(name))
        return isinstance(name, str | os.PathLike) and (not is_other or is_folder(name))

    def over_workers(
        self,
        work: Audit,
        loaded: Classifier,
        attacks: Attacks,
        limits: LimitsGiven,
        terms: Terms,
        aids: Mapping[Aid, str],
    ) -> Audit:
        from textward.auditing.spread.audit import SpreadAudit
        from textward.auditing.spread.parcels import packed
        from textward.models.remote.classifier import RemoteClassifier

        bare: Any = _bare(loaded)
        remote = bare if isinstance(bare, RemoteClassifier) else None
        device = self.device or ("auto" if self._from_files else None)
        if device is None and bare.savable and bare.model.device.type == "cuda":
            device, loaded = "cuda", loaded.configured(device="cpu")
        by_name = isinstance(self.model, str | os.PathLike) and not remote  # opening a URL sends requests
        commission = _Commission(
            model=packed((self.model, self.loading) if by_name else (loaded, {}), _MODEL),
            by_name=by_name,
            device=device,
            attacks=packed(attacks, _ATTACKS),
            limits=limits,
            terms=terms,
            aids=aids,
            settings=work.settings,
            version=version("textward"),
            folder=Path.cwd(),
            paths=list(sys.path),
            variables={name: os.environ[name] for name in _FORWARDED if name in os.environ},
        )
        return SpreadAudit(
            **{field.name: getattr(work, field.name) for field in fields(work)},
            commission=commission,
            workers=self.workers,
            address=self.address,
            gpu=None if device == "auto" and (bare.savable or aids) else device == "cuda",
            remote=remote,
        )


@dataclass(frozen=True)
class _Commission:
    """A user's code is packed apart, as it can be found only once the worker is in the user's folder."""

    model: bytes
    by_name: bool
    device: str | None
    attacks: bytes
    limits: LimitsGiven
    terms: Terms
    aids: Mapping[Aid, str]
    settings: Settings
    version: str
    folder: Path
    paths: list[str]
    variables: dict[str, str]

    @property
    def precision(self) -> str:
        return self.terms.precision

    def set_up(self, has_gpu: bool, pace: Any) -> tuple[Plan, Aids]:
        from textward.auditing.spread.parcels import unpacked

        _require_same("textward's version", version("textward"), self.version)
        with suppress(OSError):  # another machine may lack it, and not need it
            os.chdir(self.folder)
        sys.path += [path for path in self.paths if path not in sys.path]
        os.environ.update(self.variables)
        device = "cpu" if self.device == "auto" and not has_gpu else self.device
        (model, loading), attacks = unpacked(self.model, _MODEL), unpacked(self.attacks, _ATTACKS)
        name, synonyms, max_changed, protect, edit = self.limits
        try:
            loaded = load(model, **loading, device=device).configured(seed=self.terms.seed)
            lexicon = load_lexicon(None if synonyms is None else os.fspath(synonyms))
            recipes, aids = AttackChoice(attacks).recipes, load_aids(self.aids, device)
        except InputError as error:
            raise InputError(f"A worker could not load what the audit needs. {error}") from error
        if pace:
            from textward.auditing.spread.pacing import keep_pace

            keep_pace(_bare(loaded), pace)
        plan = self.terms.plan(loaded, recipes, named_limits(name, lexicon, max_changed, protect, edit))
        _require_same("the synonyms", lexicon.fingerprint, self.settings.lexicon_fingerprint)
        if self.by_name:
            ours = plan.classifier.fingerprint(), list(plan.classifier.classes)
            _require_same("the model", ours, (self.settings.model_fingerprint, self.settings.classes))
        return plan, aids


def _require_same(what: str, here: object, there: object) -> None:
    if here != there:
        raise InputError(f"A worker differs from this process in {what}. Every machine needs the same, unchanged.")


def _bare(classifier: Any) -> Any:
    """The model behind any guard, chosen label or zero-shot template."""
    if isinstance(classifier, Derived):
        return _bare(classifier.inner)
    inner = getattr(classifier, "model", None)
    return _bare(inner) if classifier.guard and isinstance(inner, Classifier) else classifier
