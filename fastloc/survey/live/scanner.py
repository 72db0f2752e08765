"""The base class of the scanners, and the result of a scan."""

import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from enum import Enum, auto
from typing import ClassVar, NamedTuple

from fastloc.base.errors import InputError

_TIMEOUT = 60  # seconds for one scan
_REFUSED = re.compile(r"(?i)permi(tted|ssion)|not authori[sz]ed|denied|elevation|privacy-location")


class Freshness(Enum):
    """The evidence that a list of APs comes from a new scan."""

    NONE = auto()  # it may be a cache of any age
    SCANNED = auto()  # the system says that it scanned for this list
    TIMESTAMPS = auto()  # each reading is newer than the previous list


class ApList(NamedTuple):
    """Levels in dBm by BSSID, without the readings that are known to be old."""

    levels: Mapping[str, float]
    freshness: Freshness = Freshness.NONE
    connected: Set[str] | None = None  # None if the scanner cannot tell


class FailedScan(InputError):
    """A failure that may be temporary, such as a busy radio."""


class Scanner(ABC):
    """One way to ask the operating system for the APs in range."""

    program: ClassVar[str]
    permission_advice: ClassVar[str]
    stale_advice: ClassVar[str] = "turn Wi-Fi off and on again"
    patience: ClassVar[int] = 10  # how many stale lists to accept before the first new one

    def __init__(self, interface: str | None) -> None:
        self.interface = interface

    @classmethod
    def is_available(cls) -> bool:
        """Return whether this scanner exists on this computer."""
        return shutil.which(cls.program) is not None

    @abstractmethod
    def scan(self) -> ApList:
        """Ask for a scan, where the system allows it, and return the system's list."""

    @classmethod
    def run(cls, *arguments: str) -> str:
        """Run the scanner's program, and return its output."""
        try:
            done = subprocess.run(
                [shutil.which(cls.program) or cls.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                env=os.environ | {"LC_ALL": "C"},
                timeout=_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"{cls.program} did not finish ({error}); try it by hand") from error
        if done.returncode:
            said = " ".join((done.stderr or done.stdout).split())
            raise cls.failure(f"failed ({said[:200] or done.returncode})", said)
        return done.stdout

    @classmethod
    def failure(cls, problem: str, output: str = "") -> InputError:
        """Return the error for a failed scan. `output` may show that permission was denied."""
        if _REFUSED.search(output):
            return cls.refusal()
        advice = "check that Wi-Fi is on, or choose another --scanner"
        return FailedScan(f"{cls.program} {problem}; {advice}")

    @classmethod
    def refusal(cls) -> InputError:
        """Return the error for a missing permission."""
        return InputError(f"{cls.program} has no permission to scan; {cls.permission_advice}")
