"""Keeping one trait's failure from the others."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from genesift.errors import (
    OUT_OF_MEMORY_EXIT_CODE,
    GenesiftError,
    InputChangedError,
    StorageError,
    TraitsError,
    UnforeseenError,
    WorkerKilledError,
)


@dataclass
class Failures:
    """What went wrong with each trait that failed. `say` learns of each new cause at once."""

    say: Callable[[str], object] = lambda _: None
    passing: tuple[type[Exception], ...] = ()
    """Errors that are left to the caller."""
    messages: dict[str, str] = field(default_factory=dict)
    exit_codes: dict[str, int] = field(default_factory=dict)

    @contextmanager
    def isolating(self, trait: str) -> Iterator[None]:
        try:
            yield
        except (InputChangedError, WorkerKilledError):
            raise  # No other trait could go on.
        except self.passing:
            raise
        except GenesiftError as error:
            self.add(trait, str(error), error.exit_code)
        except OSError as error:
            self.add(trait, str(error), StorageError.exit_code)
        except MemoryError:
            self.add(trait, "Out of memory.", OUT_OF_MEMORY_EXIT_CODE)
        except Exception:
            self.add(trait, traceback.format_exc(), UnforeseenError.exit_code)

    def add(self, trait: str, message: str, exit_code: int) -> None:
        """A trait's first failure is the cause of any others."""
        if trait in self.messages:
            return
        if message not in self.messages.values():
            self.say(f"{trait} failed: {message}")
        self.messages[trait], self.exit_codes[trait] = message, exit_code

    def raise_any(self, traits: int, genes: pd.DataFrame | None = None) -> None:
        """`genes` are those of the other traits."""
        alike: dict[str, list[str]] = {}
        for trait, message in self.messages.items():
            alike.setdefault(message, []).append(trait)
        if alike:
            lines = (f"{', '.join(failed)}: {message}" for message, failed in alike.items())
            text = "\n".join([f"{len(self.messages):,} of {traits:,} traits failed.", *lines])
            raise TraitsError(text, max(self.exit_codes.values()), genes)
