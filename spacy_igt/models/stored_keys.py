"""Key tables, which let a field be renamed without changing saved models or feature hashes."""

from collections.abc import Mapping
from typing import Any

KeyTable = Mapping[str, str]
"""Maps each field name of a class to its stored or hashed key. The keys must never change."""


def export_fields(instance: object, key_table: KeyTable) -> dict[str, Any]:
    """Return the field values of `instance` under their stored keys, in `key_table` order."""
    return {key: getattr(instance, name) for name, key in key_table.items()}


def import_fields(data: Mapping[str, Any], key_table: KeyTable) -> dict[str, Any]:
    """Return the values of `data` under their field names, as constructor arguments.

    A key that is not in `key_table` is passed through, so that the constructor rejects it.
    """
    field_names = {key: name for name, key in key_table.items()}
    return {field_names.get(key, key): value for key, value in data.items()}
