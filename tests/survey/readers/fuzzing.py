"""Feeds mutated samples to the readers, from which only a FastlocError may escape.

python -m tests.survey.readers.fuzzing --seconds 600 --seed 1
"""

import argparse
import itertools
import random
import re
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import fastloc
from fastloc.survey.readers import FORMATS
from fastloc.survey.readers.formats import delimited, json_lines
from fastloc.survey.readers.scan_lines import ScanParser
from tests.survey.readers import samples
from tests.survey.readers.test_cases import CASES
from tests.survey.readers.test_layouts import LAYOUTS

SLOWEST = 5.0  # CPU seconds, for a file of a few kilobytes
TOKENS = [
    *(bytes([code]) for code in b"\0\n\r\t \"',;|:=#%{}[]\\-.?*^\xff"),
    *b"nan inf -inf NaN 1e999 -1e39 100 -0 null true [] {} NA ^a$ \\ud800 \xef\xbb\xbf".split(),
    *b"x y z zone floor time date heading scan ap rssi lat lon set building index line".split(),
    *(b"9" * 40, b"01/02/2024", b"1,234", b"[" * 2000, b"@data\n", b"\xd9\xa3", b"\xc2\xb2", b""),
]
OPTIONS = [
    *({"format": name} for name in FORMATS),
    *({"scale": name} for name in ("nmcli", "negated", "dbm")),
    *(
        {"columns": {role: at}}
        for role in ("zone", "x", "time", "ap", "rssi", "aps")
        for at in (1, 4)
    ),
    *({"unheard": -50}, {"decimal": ","}, {"encoding": "utf-16"}, {"split": "train"}),
    *({"as_is": True}, {"file_labels": "{zone}"}, {"like": fastloc.Survey([[-50]], ["ap1"])}),
]


# Parquet and workbooks are parsed by libraries.
ORIGINALS = [text for name, text in samples.files().items() if name not in ("parquet", "workbook")]
ORIGINALS += [text.encode() for text in LAYOUTS.values()]
ORIGINALS += [
    path.read_bytes() for path in sorted(CASES.glob("*.*")) if path.suffix not in (".xlsx", ".mat")
]


def mutate(content, rng):
    for _ in range(rng.choice((1, 1, 2, 4))):
        pieces = re.split(rng.choice((rb"(\n)", rb"([\s,;:=\"])", rb"([,;\t\n])")), content)
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        match rng.randrange(8):
            case 0:
                pieces[at] = rng.choice(TOKENS)
            case 1:
                pieces.insert(at, rng.choice(TOKENS))
            case 2:
                del pieces[at : at + rng.choice((1, 2, 9))]
            case 3:
                pieces[at], pieces[other] = pieces[other], pieces[at]
            case 4:
                pieces[at:at] = pieces[other : other + 2] * rng.choice((1, 3, 200))
            case 5:
                pieces = pieces[:at] + rng.choice(([], rng.choice(ORIGINALS).splitlines(True)[-2:]))
            case 6:
                token = rng.choice(TOKENS)
                pieces = [token if piece == pieces[at] else piece for piece in pieces]
            case 7:
                cut = rng.randrange(len(content) + 1)
                pieces = [content[:cut], rng.randbytes(1), content[cut + 1 :]]
        content = b"".join(pieces)[:50_000]
    return content


def attempt(seed, path):
    """Whether this seed's file was read. It stays at `path`, for a look after a failure."""
    rng = random.Random(seed)
    content = mutate(rng.choice(ORIGINALS), rng)
    options = rng.choice(OPTIONS) if rng.random() < 0.25 else {}
    small_block = rng.choice((0, 1 << 20))  # with and without Polars
    path.write_bytes(content)
    start = time.process_time()
    try:
        with (
            warnings.catch_warnings(action="error"),
            patch.object(delimited, "SMALL_BLOCK", small_block),
            patch.object(json_lines, "SMALL_BLOCK", small_block),
        ):
            for line in content.splitlines()[:3]:
                with suppress(fastloc.FastlocError):
                    ScanParser(options).parse(line)
            fastloc.read(path, **options)
    except fastloc.FastlocError as error:
        message = str(error)
    except BaseException as error:
        error.add_note(f"seed {seed}, options {options}, file {path}")
        raise
    else:
        message = None
    assert time.process_time() - start < SLOWEST, f"seed {seed} was slow"
    assert message is None or (str(path) in message and "\n" not in message), (seed, message)
    return message is None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    path = Path(tempfile.mkdtemp()) / "survey"
    end, outcomes = time.monotonic() + arguments.seconds, []
    for seed in itertools.count(arguments.seed << 32):
        if time.monotonic() > end:
            break
        outcomes.append(attempt(seed, path))
    print(f"{len(outcomes):,} files: {sum(outcomes):,} read, the rest refused with a message")


if __name__ == "__main__":
    main()
