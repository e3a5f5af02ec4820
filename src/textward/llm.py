"""DisIB for chat models: train against jailbreak prompts, and measure what is gained and lost."""

from textward.api.chat_attacking import attack
from textward.api.chat_evaluating import evaluate
from textward.api.chat_hardening import harden
from textward.api.chat_loading import load
from textward.api.chat_runs import compare, load_run
from textward.chat.records import ChatComparison, ChatRecord, ChatRun

__all__ = ["ChatComparison", "ChatRecord", "ChatRun", "attack", "compare", "evaluate", "harden", "load", "load_run"]
