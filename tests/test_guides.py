"""Follows the tutorial and every page of docs/guides/ in an empty folder, as a reader would.

A new guide needs no test code. Its code blocks are taken in order:

- Any block after a sentence that ends in "as `PATH`:" is saved to that file.
- A `diff` block after a sentence that ends in "`PATH`:" is applied to that file.
- A `python` block is run, in one namespace for the page. A `text` block right after it is what it prints.
- In a `console` block, each line that starts with `$ ` is run, and the lines below it are its standard output.
  A command that fails must be followed by `$ echo $?`. `$LAKEGATE_CLONE` is this repository.
- An `sh` block is not run. It is for installing, and for making the folder to work in.
- A page that calls `local_spark()` gets the tests' own Spark session.

Only times, the folder's path and the ids of runs, rows and commits may differ from the page. After a change of
wording, this writes the new output into the pages:

LAKEGATE_UPDATE_GUIDES=1 tests/run tests/test_guides.py
"""

import io
import os
import re
import shlex
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.manual import GUIDES, ROOT, examples, text_of

BLOCK = re.compile(
    r"(?:(?P<saved>as\s)?`(?P<path>[^`\s]+)`:\n\n)?```(?P<language>\w+)\n(?P<code>.*?)```\n"
    r"(?P<output>\n```text\n(?P<shown>.*?)```\n)?",
    re.DOTALL,
)
VARYING = {
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(-\d+)?\b|\b[0-9a-f]{8}\b": "<id>",
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:[\d.]+)?": "<time>",
    r"\b\d+\.\d s\b": "<seconds>",
}
READERS_FOLDER = "/home/you/shop"
OF_CI = ("CI", "GIT", "SYSTEM_", "BUILD_", "AGENT_", "TF_BUILD", "METADATA_PATH", "LAKEGATE_ENV")
UPDATE = bool(os.environ.get("LAKEGATE_UPDATE_GUIDES"))


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """The tests may run in CI, whose pull request is not the reader's."""
    for name in [name for name in os.environ if name.startswith(OF_CI)]:
        monkeypatch.delenv(name)
    for role in ("AUTHOR", "COMMITTER"):
        for key, value in {"NAME": "You", "EMAIL": "you@example.com"}.items():
            monkeypatch.setenv(f"GIT_{role}_{key}", value)
    for name, value in {"GIT_CONFIG_GLOBAL": os.devnull, "LAKEGATE_CLONE": str(ROOT)}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return Reader(tmp_path)


class Reader:
    def __init__(self, folder):
        self.folder = folder
        self.names = {}

    def follow(self, text):
        """Returns the text with the output that its code really has."""
        return BLOCK.sub(self._follow_block, text)

    def _follow_block(self, block):
        language, code, shown = block["language"], block["code"], block["shown"] or ""
        start = block.string[block.start() : block.start("code")]
        if block["saved"]:
            Path(block["path"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["path"]).write_text(code, "utf-8")
        elif language == "diff":
            apply_diff(Path(block["path"]), code)
        elif language == "python":
            with redirect_stdout(io.StringIO()) as stdout:
                exec(code, self.names)
            printed = self._output(stdout.getvalue(), shown)
            return f"{start}{code}```\n" + (f"\n```text\n{printed}```\n" if printed else "")
        elif language == "console":
            return f"{start}{''.join(self._run_commands(code))}```\n{block['output'] or ''}"
        else:
            assert language == "sh", f"Nothing tests this block:\n{block[0]}"
        return block[0]

    def _run_commands(self, code):
        exit_code, complaint = 0, ""
        for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
            assert exit_code == 0 or line == "echo $?", complaint
            exit_code, stdout, stderr = (0, f"{exit_code}\n", "") if line == "echo $?" else run(line)
            complaint = f"{line}\n{stdout}{stderr}"
            yield f"$ {line}\n{self._output(stdout, shown)}"
        assert exit_code == 0, complaint

    def _output(self, printed, shown):
        """The page's own text if only ids and times differ, so that an update changes no more than it must."""
        lines = printed.replace(str(self.folder), READERS_FOLDER).rstrip().splitlines()
        printed = "".join(f"{line.rstrip()}\n" for line in lines)
        return shown if masked(printed) == masked(shown) else printed


def run(line):
    """Lakegate runs in this process, where it finds the tests' Spark session."""
    program, *arguments = shlex.split(line, comments=True)
    if program == "lakegate":
        result = cli.lakegate(*arguments)
        return result.exit_code, result.stdout, result.stderr
    done = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout, done.stderr


def apply_diff(file, diff):
    before, after = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    text = file.read_text("utf-8")
    assert text.count(before) == 1, f"{file} does not have these lines once:\n{before}\nIt has:\n{text}"
    file.write_text(text.replace(before, after), "utf-8")


def masked(text):
    for pattern, placeholder in VARYING.items():
        text = re.sub(pattern, placeholder, text)
    return text


def needs_spark(page):
    return any("local_spark()" in code for code in examples(page, "python"))


@pytest.mark.parametrize(
    "page", [pytest.param(page, id=page.stem, marks=[pytest.mark.spark] * needs_spark(page)) for page in GUIDES]
)
def test_a_guide_shows_what_its_code_prints(page, reader, request):
    if needs_spark(page):
        request.getfixturevalue("spark")
    followed = reader.follow(text_of(page))
    if UPDATE:
        page.write_text(followed, "utf-8")
    assert followed == text_of(page)


def test_the_first_example_of_a_contract_shows_what_lint_prints(reader):
    """Its block is marked `yml`, because other tests load every `yaml` block of that page as valid metadata."""
    example = text_of("docs/contracts.md").partition("## The folder")[0]
    assert reader.follow(example) == example


def test_only_ids_and_times_may_differ_from_the_page(reader):
    page = "```python\nprint('2 rows in run 0123abcd at 2026-03-02 06:00')\n```\n\n```text\n{}\n```\n"
    same, wrong = (page.format(f"{rows} rows in run ffff0000 at 2027-01-01 09:30") for rows in (2, 3))
    assert reader.follow(same) == same
    assert reader.follow(wrong) != wrong
    with pytest.raises(AssertionError, match="exit 1"):
        reader.follow("```console\n$ exit 1\n```\n")
