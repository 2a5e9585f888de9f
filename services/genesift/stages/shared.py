"""What one ingest leaves for the next, when only their traits differ."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from genesift.arrays import Ints
from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.storage.uris import scratch_directory

T = TypeVar("T")


@dataclass(frozen=True)
class Shared:
    """Nothing that is kept here may be changed, or depend on a trait but through `among`."""

    scratch: Path
    _people: bytes = b""
    _made: dict[str, dict[bytes, Any]] = field(default_factory=dict)

    def among(self, rows: Ints) -> Self:
        """For what also depends on who is analysed."""
        return replace(self, _people=hashlib.sha256(self._people + rows.tobytes()).digest())

    def once(self, name: str, make: Callable[[], T], groups: int = 1) -> T:
        """It is kept for the last so many `groups` of people. So is a refusal of the input."""
        made = self._made.setdefault(name, {})
        if self._people not in made:
            if len(made) == groups:
                del made[next(iter(made))]
            try:
                made[self._people] = make()
            except InputError as error:
                made[self._people] = error
        found: T = made[self._people]
        if isinstance(found, InputError):
            raise found
        return found

    def logged(self, name: str, make: Callable[[DropLog], T], log: DropLog) -> T:
        """As `once`, and each trait's `log` learns what was left out."""
        own = DropLog()
        found, first = self.once(name, lambda: (make(own), own))
        log.include(first)
        return found


@contextmanager
def sharing(shared: Shared | None = None) -> Iterator[Shared]:
    """A new one, unless there is one already."""
    if shared:
        yield shared
        return
    with scratch_directory() as scratch:
        yield Shared(scratch)
