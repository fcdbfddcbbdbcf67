"""Create a session from the command's arguments. Invalid input fails here, before serving."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..formats import read
from ..formats.common.base import Format, ReadOptions, is_writable
from ..formats.reading import find_corpus_files, resolve_data_file
from ..pipeline.translation_language import ENGLISH_PIPELINE, choose_translation_pipeline
from ..record.details import Entry
from ..record.tiers import Tiers, check_gloss_tier, learn_tiers
from ..training import runs
from ..util.errors import IGTError
from ..util.files import check_writable
from .corpus_file import CorpusFile
from .journal_storage import JournalStorage, lock_for_review
from .session import Session
from .snapshot import read_snapshot


@contextmanager
def open_session(
    paths: Sequence[Path],
    model: str | None = None,
    lexicon: Sequence[Entry] = (),
    translation_model: str | None = None,
    **options: Any,
) -> Iterator[Session]:
    """Lock and read the files at `paths`, and yield their session. Pending edits are saved on exit.

    model: The name or path of a trained model. If None, one is trained on the files.
    lexicon: Entries to add to the model.
    translation_model: The spaCy pipeline for translations, used only without `model`.
    options: The keywords of `read`.

    Raises IGTError if no file is writable, or another review has one of them open.
    """
    file_formats = find_corpus_files(paths, ReadOptions(**options))
    editable_paths = [path for path, format in file_formats if is_editable_format(format)]
    read_only_paths = [path for path, format in file_formats if not is_editable_format(format)]
    paths_to_edit = list(
        {resolve_data_file(path).resolve(): path for path in editable_paths}.values()
    )
    read_only_records = list(read(read_only_paths, **options))
    if not paths_to_edit:
        raise IGTError(
            f"{file_formats[0][0]} is in a read-only format. Also pass a writable file to review, "
            "or create one with spacy-igt convert."
        )
    with ExitStack() as stack:
        for path in map(resolve_data_file, paths_to_edit):
            check_writable(path)
            stack.enter_context(lock_for_review(path.resolve()))
        saved_nlp = runs.load_model(model, lexicon) if model else None
        files = open_files(paths_to_edit, options, saved_nlp.tiers if saved_nlp else None, stack)
        records = [*read_only_records, *(record for file in files for record in file.records)]
        nlp = saved_nlp or runs.train_on_records(
            [], translation_model or choose_translation_pipeline(records, ENGLISH_PIPELINE)
        )
        if lexicon and not saved_nlp:
            nlp.add_lexicon(lexicon)
        session = Session(files, nlp, read_only_records, retrain=not model, lexicon=lexicon)
        stack.callback(session.close)
        yield session


def is_editable_format(format: Format) -> bool:
    """Return whether edits can be saved in `format`. Bare text qualifies: saving adds markers."""
    return is_writable(format) or not format.suffixes


def open_files(
    paths: Sequence[Path], options: dict[str, Any], tiers: Tiers | None, resources: ExitStack
) -> list[CorpusFile]:
    """Read each of `paths` with `options`, and recover the edits in its journal.

    The files are read from `tiers`, or if that is None from the tiers that hold the most work.
    They can be edited until `resources` is closed.
    """
    options = {**options, "tiers": tiers}
    snapshots = [read_snapshot(path, options, is_quiet=False) for path in paths]
    if tiers is None:
        records = (record for snapshot in snapshots for record in snapshot.records)
        tiers = options["tiers"] = learn_tiers(records)
    files, storage = [], JournalStorage(resources)
    for path, snapshot in zip(paths, snapshots, strict=True):
        source = snapshot.records[0].source
        if not tiers.get(source.format or "", {}).items() <= source.tiers.items():
            snapshot = read_snapshot(path, options)
        for record in snapshot.records:
            check_gloss_tier(record, tiers)
        files.append(CorpusFile(path, options, snapshot, storage))
    return files
