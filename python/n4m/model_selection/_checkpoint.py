"""The checkpoint file of a run."""

from __future__ import annotations

import os
import shutil
import time
import weakref
from contextlib import suppress
from pathlib import Path

from n4m._errors import N4MError, refusal
from n4m._native import MAX_CHECKPOINT_BYTES, FileLock, Optimizer

# A save is due once this many times its last cost has passed. With the growth of the study and the
# last save, that keeps saving to about 5% of a run.
_WORK_PER_SAVE = 40

_held: weakref.WeakSet[FileLock] = weakref.WeakSet()


def _drop_inherited_locks() -> None:
    # Otherwise a forked worker that outlives a killed run would keep that run's file locked.
    for lock in _held:
        lock.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited_locks)


class CheckpointFile:
    """A path that one run at a time may use, within `with`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint must be a path, got {path!r}")
        self._path = Path(path).resolve()
        self._name = f"checkpoint {os.fspath(path)!r}"
        if self._path.is_dir() or not self._path.parent.is_dir():
            raise ValueError(f"{self._name} must name a file in an existing folder")
        # Each save replaces the checkpoint, so the lock needs a file of its own.
        self._lock_path = self._path.with_name(f".{self._path.name}.lock")
        self._draft_path = self._path.with_name(f".{self._path.name}.tmp")
        self._due = 0.0

    def __enter__(self) -> CheckpointFile:
        # The last holder removes the lock file, perhaps just as we open it.
        while True:
            self._lock_path.touch()
            with suppress(FileNotFoundError):
                opened, self._lock = self._lock_path.stat(), FileLock(self._lock_path)
                _held.add(self._lock)
                if not self._lock.try_lock():
                    self._lock.close()
                    raise refusal("IO", f"{self._name} is in use by another run")
                if os.path.samestat(opened, self._lock_path.stat()):
                    return self

    def __exit__(self, *exception: object) -> None:
        self._lock_path.unlink(missing_ok=True)
        self._lock.close()

    def exists(self) -> bool:
        return self._path.exists()

    def load(self, like: Optimizer) -> Optimizer:
        """The saved study, which must have the space and the options of `like`."""
        with self._path.open("rb") as file:
            content = file.read(MAX_CHECKPOINT_BYTES + 1)
        if not content:
            raise refusal("CORRUPT_BUFFER", f"{self._name} is empty")
        try:
            saved = Optimizer.load(content)
        except N4MError as error:
            reason = str(error).removeprefix(f"{error.status_name}: ")
            raise N4MError(error.status, f"{self._name} cannot be resumed: {reason}") from None
        if not saved.configuration_matches(like):
            raise refusal("INVALID_ARGUMENT", f"{self._name} {_difference(saved, like)}")
        return saved

    def save(self, study: Optimizer) -> None:
        """Replace the file. After a crash or a power cut it is the old one or the new one."""
        start, content = time.monotonic(), study.save()
        try:
            with self._draft_path.open("wb") as draft:
                with suppress(FileNotFoundError):
                    shutil.copymode(self._path, self._draft_path)
                draft.write(content)
                draft.flush()
                os.fsync(draft.fileno())
            self._draft_path.replace(self._path)
        except BaseException:
            self._draft_path.unlink(missing_ok=True)
            raise
        # Windows and some network file systems cannot sync a folder.
        with suppress(OSError):
            folder = os.open(self._path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        end = time.monotonic()
        self._due = end + _WORK_PER_SAVE * (end - start)

    def save_if_due(self, study: Optimizer) -> None:
        if time.monotonic() >= self._due:
            self.save(study)


def _difference(saved: Optimizer, wanted: Optimizer) -> str:
    def spell(value: object) -> str:
        return str(getattr(value, "name", value)).lower()

    for name, value in saved.options.items():
        if value != wanted.options[name]:
            return f"was made with {name}={spell(value)}, not {spell(wanted.options[name])}"
    return "was made for another search space"
