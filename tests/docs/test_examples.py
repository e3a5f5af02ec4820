"""Every fenced block of the manual runs, each in an empty folder that is given what the block names."""

import ast
import json
import re
import tomllib
from contextlib import suppress

import httpx2
import jinja2
import pytest
from docs.economies import economise
from docs.local_servers import LocalServers
from docs.manual import PAGES, Block, blocks, command_lines
from docs.stand_ins import Names, StandIns, fill_in
from docs.unrun import UNRUN
from typer.testing import CliRunner

import textward as tw
from textward.cli.main import app

BLOCKS = [block for page in PAGES if page.name != "reproduce.md" for block in blocks(page)]  # see tests/reproduction
PARSERS = {"json": json.loads, "toml": tomllib.loads, "jinja": jinja2.Environment().parse, "text": str}
GATES = {"--min-accuracy", "--max-fall"}


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    return StandIns(tmp_path_factory.mktemp("stand-ins"))


@pytest.fixture
def reader(stand_ins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    economise(monkeypatch)
    with LocalServers(monkeypatch) as servers:
        yield Reader(stand_ins, servers)


class Reader:
    """Does what a block says."""

    def __init__(self, stand_ins, servers):
        self.stand_ins, self.servers = stand_ins, servers

    def follow(self, block):
        if block.language == "python":
            self.execute(block)
        elif block.language in ("", "sh", "bash"):
            for words in command_lines(block.code):
                self.enter(list(map(self.local, words)))
        else:
            PARSERS[block.language](block.code)

    def execute(self, block):
        """A comment that is a literal, after an expression, is its value."""
        self.stand_ins.supply(block.code, chat="tw.llm." in block.code)
        names, lines = Names(self.stand_ins), block.code.splitlines()
        for statement in ast.parse(self.local(block.code)).body:
            promised = literal(lines[statement.end_lineno - 1].partition("  # ")[2])
            ast.increment_lineno(statement, block.line)
            if isinstance(statement, ast.Expr) and promised is not None:
                value = eval(compile(ast.Expression(statement.value), block.page, "eval"), names)
                assert re.fullmatch(re.escape(repr(promised)).replace("Ellipsis", ".*"), repr(value))
            elif isinstance(statement, ast.Assert):  # it judges the reader's model, which a stand-in may fail
                for part in filter(None, (statement.test, statement.msg)):
                    eval(compile(ast.Expression(part), block.page, "eval"), names)
            else:
                exec(compile(ast.Module([statement], []), block.page, "exec"), names)

    def enter(self, words):
        for start, check in UNRUN.items():
            if words[: len(start.split())] == start.split():
                return check(words[len(start.split()) :])
        return {"textward": self.textward, "curl": self.curl}[words[0]](words[1:])

    def textward(self, words):
        self.stand_ins.supply(" ".join(words), chat=words[0] == "llm")
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code in ((0, 1) if GATES & set(words) else (0,)), result.output
        if "--blind" in words:
            fill_in(sheet := words[words.index("--out") + 1], sheet)

    def curl(self, words):
        url, flag, body = words
        headers = {"Content-Type": "application/x-www-form-urlencoded"}  # as curl -d sends
        assert flag == "-d"
        assert httpx2.post(f"http://{url}", content=body, headers=headers, trust_env=False).status_code == 200

    def local(self, code):
        quicker = re.sub(r"(?<=[#&]rate=)\d+", "1000", code)
        return re.sub(r"localhost:\d+", lambda _: self.servers.address(), quicker)


def literal(comment):
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(comment)
    return None


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_the_example_works(block, reader):
    reader.follow(block)


@pytest.mark.parametrize(
    ("language", "code", "failure"),
    [
        ("", "textward data test.csv --colum text", AssertionError),
        ("", "textward data test.csv \\\n  --text-column absent  # a comment", tw.InputError),
        ("", "python benchmarks/victims.py DATA", SystemExit),
        ("", "make absent", AssertionError),
        ("", "unknown command", KeyError),
        ("python", "tw.read('test.csv').absent", AttributeError),
        ("python", "model.classes  # ('positive', ...)", AssertionError),
    ],
)
def test_a_wrong_example_fails(language, code, failure, reader):
    with pytest.raises(failure):
        reader.follow(Block(PAGES[0], 1, language, code))
