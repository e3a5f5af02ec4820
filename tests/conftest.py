import signal
import uuid

import pytest
from hypothesis import settings
from parts import SST2_MODEL, reviews, save_tiny_model

import textward as tw

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts out ignoring it


@pytest.fixture(autouse=True)
def no_code_is_trusted_yet(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / uuid.uuid4().hex))
    monkeypatch.delenv("TEXTWARD_TRUST", raising=False)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("encoder"), head=False)


@pytest.fixture(scope="session")
def tiny_classifier(tmp_path_factory, tiny_encoder):
    """The folder of a tiny BERT that has learnt `reviews(300)`."""
    folder = tmp_path_factory.mktemp("classifier")
    tw.harden(tiny_encoder, reviews(300), method="plain", out=folder)
    return str(folder)


@pytest.fixture(scope="session")
def distilbert():
    return tw.load(SST2_MODEL)
