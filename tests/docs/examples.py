"""Find the examples of a Markdown page, and run them in order in the current folder.

A block's language says what happens to it. A block with a title is saved as a file of that name,
unless the title is "Output". `<!-- not run: REASON -->` just before a block skips it.
"""

import io
import json
import re
import subprocess
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

# Numbers depend on the machine, and so do the units that they are printed in.
_NUMBER = re.compile(r"\d[\d.,]*( ?([nµm]?s|[KM]?B)\b)?")


class Example(NamedTuple):
    line: int
    language: str
    title: str | None
    code: str


def examples_of(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    for before, token in pairwise(tokens):
        assert token.type != "code_block", f"{page}:{token.map[0] + 1} needs a fence and a language"
        if token.type == "fence" and not re.match(r"<!-- not run: \w", before.content):
            language, title = re.fullmatch(r'(\w*)(?: title="(.+)")?', token.info).groups()
            yield Example(token.map[0] + 1, language, title, token.content)


def run_examples(page):
    namespace, output, unused_files = {"__name__": "example"}, "", set()
    for line, language, title, code in examples_of(page):
        where = f"{page}:{line}"
        if title == "Output":
            check_output(code, output, where)
        elif title:
            Path(title).write_text(code, "utf-8")
            unused_files.add(title)
        elif language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(compile("\n" * line + code, page, "exec"), namespace)
            output = printed.getvalue()
        elif language == "sh":
            output = run_shell(code, where)
            unused_files = {name for name in unused_files if name not in code}
        elif language == "json":
            for record in code.splitlines():
                json.loads(record)
        else:
            assert language == "text", f"{where}: give this block a title, and a command to run it"
    assert not unused_files, f"{page}: no command uses {unused_files}"


def run_shell(code, where):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(["bash", "-ec", code], encoding="utf-8", check=False, **streams)
    assert done.returncode == 0, f"{where} failed:\n{done.stdout}"
    return done.stdout


def check_output(shown, output, where):
    """The lines shown must have been printed in that order, apart from their numbers."""
    printed = map(_without_numbers, output.splitlines())
    for line in shown.splitlines():
        found = line == "..." or _without_numbers(line) in printed
        assert found, f"{where}: {line!r} is not in the output:\n{output}"


def _without_numbers(line):
    return _NUMBER.sub("0", line).split()
