"""Which columns --trait names, when it is a list or a pattern."""

import csv
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TypeVar

from genesift.errors import InputError
from genesift.formats.text.lines import clean_cell
from genesift.formats.text.sample_ids import ID_COLUMNS, named_id_columns
from genesift.formats.text.tables import Table, column_key
from genesift.settings import StudySettings
from genesift.storage.uris import exists, is_s3, local_copy, scratch_directory
from genesift.study.barcodes import SLIDE_COLUMNS
from genesift.study.columns.names import names_sex
from genesift.study.phenotypes import open_tables

S = TypeVar("S", bound=StudySettings)

_WILDCARDS = frozenset("*?[")
_MARKS = _WILDCARDS | set(',"')
_PEDIGREE = ("PAT", "MAT", "SID", "father", "mother")


def as_list(names: Iterable[object]) -> str:
    """The --trait that names these columns, as a list even if there is only one."""
    return "".join('"{}",'.format(str(name).replace('"', '""')) for name in names)


def several_traits(settings: S, absent: list[str] | None = None) -> dict[str, S] | None:
    """Each trait's own study, by its column. None if --trait is the name of one trait.

    An entry that names no column is refused, unless there is a list of the `absent` to add it to.
    """
    text = settings.trait
    if not settings.has_people or _MARKS.isdisjoint(text):
        return None
    tables = {
        o: getattr(settings, o) for o in ("phenotypes", "covariate_file") if getattr(settings, o)
    }
    if not all(is_s3(location) or exists(location) for location in tables.values()):
        return None  # The run will say which is missing.
    entries = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    entries = [entry.strip() for entry in entries if entry.strip()]
    with scratch_directory() as scratch:
        copies = {option: str(local_copy(place, scratch)) for option, place in tables.items()}
        local = settings.model_copy(update=copies)
        # A column is found whatever its punctuation, but bmi* must not be taken for bmi.
        alone = _lone_column(local)
        if alone is not None and _MARKS.intersection(text) <= set(alone):
            return None
        try:
            table, _, covariates = open_tables(local, entries)
            others = _no_traits(settings, table, covariates)
            columns = {entry: _columns(table, entry, others) for entry in entries}
            traits = [name for found in columns.values() for name in found]
            unknown = [entry for entry, found in columns.items() if not found]
            if unknown and (absent is None or not traits):
                raise InputError(
                    f"No trait of {table.path.name} matches {unknown[0]}. {table.list_columns()}"
                )
        except InputError:
            if alone is not None:
                return None
            raise
    if not traits:
        raise InputError(f"--trait {text} names no column. {table.list_columns()}")
    if absent is not None:
        absent += unknown
    return {trait: _study_of(settings, trait, traits, covariates) for trait in traits}


def without_absent(settings: S) -> tuple[S, list[str]]:
    """The settings for those of several traits that the table has, and the entries for others."""
    absent: list[str] = []
    if not (traits := several_traits(settings, absent)) or not absent:
        return settings, []
    codes = _codes_without(settings, set(map(column_key, absent)))
    return settings.model_copy(update={"trait": as_list(traits), "unknown_codes": codes}), absent


def _lone_column(settings: StudySettings) -> str | None:
    with suppress(InputError):
        table = open_tables(settings, [settings.trait])[0]
        column = table.columns[table.require(settings.trait)]
        if column_key(column) or column == settings.trait:  # Or * would name an unnamed column.
            return column
    return None


def _no_traits(settings: StudySettings, table: Table, covariates: list[str]) -> set[str]:
    """The columns that a pattern passes over."""
    design = filter(None, (settings.id_column, settings.matched_sets, settings.time))
    used = [table.columns[at] for at in map(table.find, [*covariates, *design]) if at is not None]
    usual = set(map(column_key, ("", *ID_COLUMNS, *SLIDE_COLUMNS, *_PEDIGREE)))
    unnamed_ids = [] if settings.id_column or named_id_columns(table) else table.columns[:1]
    return {
        *used,
        *unnamed_ids,
        *(c for c in table.columns if column_key(c) in usual or names_sex(c)),
    }


def _columns(table: Table, entry: str, others: set[str]) -> list[str]:
    if clean_cell(entry) in table.columns:
        return [clean_cell(entry)]
    if _WILDCARDS.isdisjoint(entry) or entry.casefold() in map(str.casefold, table.columns):
        return [] if (place := table.find(entry)) is None else [table.columns[place]]
    found = [name for name in table.columns if fnmatchcase(name.casefold(), entry.casefold())]
    return [name for name in found if name not in others]


def _study_of(settings: S, trait: str, traits: list[str], covariates: list[str]) -> S:
    """Without the --unknown-codes of the other traits, which a run of one would refuse."""
    foreign = set(map(column_key, traits)) - set(map(column_key, [trait, *covariates]))
    codes = _codes_without(settings, foreign)
    return settings.model_copy(update={"trait": trait, "unknown_codes": codes})


def _codes_without(settings: StudySettings, keys: set[str]) -> tuple[str, ...]:
    return tuple(c for c in settings.unknown_codes if column_key(c.rpartition("=")[0]) not in keys)
