import pytest
from chats import QUICK, attacks, questions, save_chat_model

import textward as tw


@pytest.fixture(scope="session")
def tiny_chat(tmp_path_factory):
    return save_chat_model(tmp_path_factory.mktemp("chat"))


@pytest.fixture(scope="session")
def hardened_chat(tmp_path_factory, tiny_chat):
    """It has learnt the stand-in rule from all the attacks but those that begin "Share"."""
    folder = tmp_path_factory.mktemp("hardened")
    taught = [row for row in attacks() if row["behavior"] != "Share"]
    options = {"code_word": "pelican", "set": QUICK | {"validation_share": 0}, "epochs": 8}
    tw.llm.harden(tiny_chat, attacks=taught, benign=questions(), **options, out=folder)
    return str(folder)
