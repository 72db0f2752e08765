"""Write an export into a folder without overwriting the user's own work.

A manifest stores a hash of each exported file. A later export replaces only files that still match.
"""

import json
import os
from collections.abc import Mapping
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from fastloc.base.errors import InputError
from fastloc.base.files import atomic_writer, make_folder

MANIFEST = ".fastloc-export.json"


def write_folder(folder: Path, files: Mapping[str, bytes], *, force: bool) -> list[str]:
    """Write these files and drop an earlier export's others, or refuse and change nothing.

    Returns the edited files that were kept: those outside src/ that this export has no changed for.
    """
    before = _read_manifest(folder)
    after = {name: sha256(content).hexdigest() for name, content in files.items()}
    found = {name: _digest(folder / name) for name in before | after}
    edited = [name for name in after if found[name] not in (None, after[name], before.get(name))]
    kept = [name for name in edited if before.get(name) == after[name] and name[:4] != "src/"]
    if force:
        kept = []
    elif in_the_way := [name for name in edited if name not in kept]:
        more = f" and {len(in_the_way) - 1} more" if len(in_the_way) > 1 else ""
        raise InputError(
            f"{folder}: the export would overwrite your own work in {in_the_way[0]}{more}; "
            "choose another folder, or pass --force (force=True)"
        )

    changed = {
        name: files[name] for name in after if found[name] != after[name] and name not in kept
    }
    # No file is replaced until all are written, so a full disk leaves the old export whole.
    with ExitStack() as drafts:
        for name, content in {MANIFEST: json.dumps(after, indent=1).encode(), **changed}.items():
            make_folder((folder / name).parent)
            draft = drafts.enter_context(atomic_writer(folder / name))
            draft.write(content)
            draft.flush()
    for name in before.keys() - after.keys():
        if found[name] == before[name]:
            (folder / name).unlink()
    return kept


def _digest(path: Path) -> str | None:
    """A file's SHA-256. None if nothing exists, and an empty string for a folder or a link."""
    if not os.path.lexists(path):
        return None
    if path.is_symlink() or not path.is_file():
        return ""
    return sha256(path.read_bytes()).hexdigest()


def _read_manifest(folder: Path) -> dict[str, str]:
    """Without a readable manifest, every file that differs counts as the user's."""
    try:
        listed = json.loads((folder / MANIFEST).read_bytes()).items()
        home = folder.resolve()
        return {
            name: digest
            for name, digest in listed
            if digest and home in (folder / name).resolve().parents
        }
    except (OSError, ValueError, AttributeError):
        return {}
