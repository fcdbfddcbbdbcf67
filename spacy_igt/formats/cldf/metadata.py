"""Create or extend the metadata file that makes a table a CLDF dataset."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...record.source import SourceInfo
from ...util.errors import FormatError
from ...util.files import read_text
from ..common.markers import BOM
from .payload import get_payload
from .tiers import ROLES_BY_PROPERTY, read_metadata

_TERMS_URL = "http://cldf.clld.org/v1.0/terms.rdf#"
_CREATOR = "spacy-igt"
_LANGUAGE_COLUMN = "Language_ID"
_LIST_ROLES = ("morphemes", "glosses")


def build_metadata_files(
    path: Path, header: Sequence[str], source: SourceInfo
) -> dict[Path, bytes]:
    """Return the content of a table's metadata file, by path, or {} if there is none to write.

    Metadata that another program wrote only gains the columns that it lacks.

    path: The final path of the table.
    header: Its column names.
    source: The source of one of its records.
    """
    for metadata_path in sorted(path.parent.glob("*metadata.json")):
        if _is_metadata_for(metadata_path, path):
            old_metadata = json.loads(read_text(metadata_path).removeprefix(BOM))
            is_generated = old_metadata.get("dc:creator") == _CREATOR
            new_metadata = _extend_metadata(
                old_metadata,
                path,
                header,
                _describe_columns(header, source) if is_generated else None,
            )
            return (
                {} if new_metadata == old_metadata else {metadata_path: _encode_json(new_metadata)}
            )
    payload = get_payload(source)
    metadata_path = path.with_name(f"{path.name}-metadata.json")
    is_standard = {"id", "text"} <= payload["columns"].keys() and _LANGUAGE_COLUMN in header
    if not is_standard or payload["title"] or metadata_path.exists():
        return {}
    table = {
        "url": path.name,
        "dc:conformsTo": f"{_TERMS_URL}ExampleTable",
        "tableSchema": {
            "columns": _describe_columns(header, source),
            "primaryKey": [header[payload["columns"]["id"]]],
        },
    }
    dataset = {
        "@context": ["http://www.w3.org/ns/csvw", {"@language": "en"}],
        "dc:conformsTo": f"{_TERMS_URL}Generic",
        "dc:creator": _CREATOR,
        # By default, CSVW takes a row that starts with `#` for a comment.
        "dialect": {"delimiter": payload["delimiter"], "commentPrefix": None},
        "tables": [table],
    }
    if source.encoding:
        dataset["dialect"]["encoding"] = source.encoding  # type: ignore[index]
    return {metadata_path: _encode_json(dataset)}


def _is_metadata_for(metadata_path: Path, table_path: Path) -> bool:
    try:
        return read_metadata(metadata_path).path.resolve() == table_path.resolve()
    except (FormatError, OSError):
        return False


def _describe_columns(header: Sequence[str], source: SourceInfo) -> list[dict[str, Any]]:
    payload = get_payload(source)
    roles = {index: role for role, index in payload["columns"].items()}
    # `Text_ID` would have to point to a table of contributions.
    terms = {role: term for term, role in ROLES_BY_PROPERTY.items() if role != "document"}
    columns = []
    for index, name in enumerate(header):
        column: dict[str, Any] = {"name": name, "datatype": "string"}
        if (
            term := "languageReference"
            if name == _LANGUAGE_COLUMN
            else terms.get(roles.get(index, ""))
        ):
            column["propertyUrl"] = _TERMS_URL + term
        if roles.get(index) in _LIST_ROLES:
            column["separator"] = payload["style"]["separator"]
        if name == _LANGUAGE_COLUMN or roles.get(index) in ("id", "text"):
            column["required"] = True
        columns.append(column)
    return columns


def _extend_metadata(
    metadata: Mapping[str, Any],
    path: Path,
    header: Sequence[str],
    generated_columns: list[dict[str, Any]] | None,
) -> dict[str, Any]:
    """Return a copy of `metadata` that describes every column in `header` of the table at `path`.

    generated_columns: The new list of columns if this package wrote `metadata`, or else None.
    """
    extended = json.loads(json.dumps(metadata))
    schema = next(table for table in extended["tables"] if Path(table["url"]).name == path.name)[
        "tableSchema"
    ]
    columns_by_name = {column.get("name"): column for column in schema["columns"]}
    if generated_columns is not None:
        schema["columns"] = [
            columns_by_name.get(column["name"], column) for column in generated_columns
        ]
    else:
        schema["columns"] += [
            {"name": name, "datatype": "string"} for name in header if name not in columns_by_name
        ]
    return extended


def _encode_json(dataset: Mapping[str, Any]) -> bytes:
    return (json.dumps(dataset, indent=4, ensure_ascii=False) + "\n").encode()
