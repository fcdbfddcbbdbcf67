"""spaCy's DocBin format, with each record in its Doc's user data.

DocBin packs and unpacks each Doc's user data through a call that searches all installed entry
points, which dominates its run time, so this module performs that step itself. spaCy is imported
lazily, so that the other formats load without it.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..record.igt import IGT
from ..util.errors import FormatError
from .common.base import Format, ReadOptions

NAME = "docbin"
_UNPACK_OPTIONS = {"raw": False, "use_list": False, "object_pairs_hook": dict}


def matches_file(path: Path, head: str) -> bool:
    """Return whether `path` has the `.spacy` suffix."""
    return path.suffix.lower() == ".spacy"


def read(path: Path, options: ReadOptions) -> Iterator[IGT]:
    """Yield the record of each Doc. Raises FormatError on an invalid file or a Doc without one."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab
    from srsly import msgpack

    from .doc_record import USER_DATA_KEY, DocRecord

    try:
        docs = DocBin().from_disk(path)
    except (ValueError, KeyError, zlib.error):
        raise FormatError(
            f"{path} is not a spaCy DocBin; make it with spacy-igt convert."
        ) from None
    user_data, docs.user_data = docs.user_data or [None] * len(docs), []
    for doc_number, (doc, packed) in enumerate(
        zip(docs.get_docs(Vocab()), user_data, strict=True), 1
    ):
        data = packed and msgpack.unpackb(packed, **_UNPACK_OPTIONS).get(USER_DATA_KEY)
        doc_record = DocRecord.from_dict(data, doc) if data else None
        if not doc_record or not doc_record.matches_doc(doc):
            raise FormatError(
                f"{path}: Doc {doc_number} holds no IGT record; make the file with "
                "spacy-igt convert, or with DocBin(store_user_data=True)."
            )
        doc_record.apply_tag_edits(doc)
        # A record keeps its location in the original corpus file, if it has one.
        source = doc_record.record.source
        location = source.location or f"{path}: Doc {doc_number}"
        source = replace(source, format=source.format or NAME, location=location)
        yield replace(doc_record.record, source=source)


def render(records: Sequence[IGT]) -> bytes:
    """Return a serialized DocBin with a Doc for each of `records`."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab
    from srsly import msgpack

    from .doc_record import USER_DATA_KEY, DocRecord

    vocab, packer = Vocab(), msgpack.Packer(use_bin_type=True)
    docs, user_data = DocBin(attrs=["ORTH", "TAG"]), []
    for record in records:
        doc_record = DocRecord(record, record)
        docs.add(doc_record.make_doc(vocab))
        user_data.append(packer.pack({USER_DATA_KEY: doc_record.to_dict()}))
    docs.store_user_data, docs.user_data = True, user_data
    return docs.to_bytes()


FORMAT = Format(
    name=NAME, suffixes=(".spacy",), render=render, matches_file=matches_file, read=read
)
