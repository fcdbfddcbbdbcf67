"""Saving and loading a pipeline: spaCy's standard parts, plus the corrections."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.strings import StringStore

from ..models.corrections import CORRECTIONS_NAME, Corrections
from ..util.errors import ModelError
from ..util.gc_tuning import raise_gc_threshold
from ..util.storage import (
    FORMAT_VERSION,
    Serializable,
    deserialize_state,
    read_state_file,
    serialize_state,
)
from . import migration
from .resources import Resources
from .taught_work import check_no_taught_work_lost


class SerializableLanguage(Language):
    """The base class of IGTLanguage. It owns the model's resources, and saves and loads the
    pipeline.
    """

    tokenizer: Any

    @cached_property
    def resources(self) -> Resources:
        """The training vocabulary, conventions and corrections. Replaced, never mutated."""
        return Resources()

    @property
    def corrections(self) -> Corrections:
        """The added lexicon entries and taught sentences. The value is immutable; assign an earlier
        one to undo later changes.
        """
        return self.resources.corrections

    @corrections.setter
    def corrections(self, corrections: Corrections) -> None:
        self.resources = self.resources.with_corrections(corrections)

    @cached_property
    def _corrections_by_directory(self) -> dict[Path, Corrections]:
        """The corrections that this object last loaded from, or saved to, each directory."""
        return {}

    def add_pipe(self, factory_name: str, name: str | None = None, **settings: Any) -> Any:
        """Add a component and return it, as in spaCy, migrating the factory name of an earlier
        release.

        spaCy creates every component of a config through this method.
        """
        factory = factory_name
        if config := settings.get("config"):
            factory = migration.resolve_factory(factory_name, config)
        return super().add_pipe(factory, name or factory_name, **settings)

    def to_disk(
        self, path: str | Path, *, exclude: Iterable[str] = (), force: bool = False
    ) -> None:
        """Save the model to the directory `path`, without the strings of the text that it has
        processed.

        exclude: The names of parts to omit, such as "igt_corrections".
        force: Overwrite a model even if it has lexicon entries or taught sentences that this one
            lacks. Without it, that raises ModelError.
        """
        exclude, directory = list(exclude), Path(path).resolve()
        corrections = self._get_corrections_to_save(exclude)
        if not force:
            base = self._corrections_by_directory.get(directory)
            check_no_taught_work_lost(Path(path), corrections, "force=True", base=base)
        super().to_disk(path, exclude=[*exclude, "strings"])
        if not {"vocab", "strings"} & set(exclude):
            Path(path, "vocab", "strings.json").write_text(
                json.dumps(self._list_required_strings())
            )
        corrections.to_disk(Path(path, CORRECTIONS_NAME))
        self._corrections_by_directory[directory] = corrections

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the parts that `to_disk` saves, except those in `exclude`, as bytes."""
        exclude = list(exclude)
        parts = srsly.msgpack_loads(super().to_bytes(exclude=[*exclude, "strings"]))
        if not {"vocab", "strings"} & set(exclude):
            strings = {"strings": StringStore(self._list_required_strings()).to_bytes()}
            parts["vocab"] = srsly.msgpack_dumps(srsly.msgpack_loads(parts["vocab"]) | strings)
        parts[CORRECTIONS_NAME] = serialize_state(self._get_corrections_to_save(exclude).to_dict())
        return srsly.msgpack_dumps(parts)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = (), **settings: Any) -> Self:
        """Load the model in the directory `path`, except the parts in `exclude`, and return `self`.

        Models of earlier releases are migrated. Raise ModelError for an unsupported format version.
        """
        exclude = list(exclude)
        loaded_names = self._load_igt_parts(lambda name: read_state_file(Path(path, name)), exclude)
        super().from_disk(path, exclude=exclude + loaded_names, **settings)
        if CORRECTIONS_NAME not in exclude:
            self._corrections_by_directory[Path(path).resolve()] = self.corrections
        self._warm_up()
        return self

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load the model from the `bytes_data` that `to_bytes` returned. Otherwise like
        `from_disk`.
        """
        exclude, parts = list(exclude), srsly.msgpack_loads(bytes_data)
        exclude += (name for name in ("tokenizer", *self.component_names) if name not in parts)
        loaded_names = self._load_igt_parts(parts.__getitem__, exclude)
        spacy_parts = {name: data for name, data in parts.items() if name not in loaded_names}
        super().from_bytes(srsly.msgpack_dumps(spacy_parts), exclude=exclude)
        self._warm_up()
        return self

    @raise_gc_threshold()
    def _warm_up(self) -> None:
        """Gloss a dummy sentence, so that the first call does not wait for kernels and tables to
        load.
        """
        other_names = [
            name for name, component in self.pipeline if not isinstance(component, Serializable)
        ]
        with suppress(ModelError):  # A component that cannot run raises again on first use.
            self("Xq zj.\nIt is.", disable=other_names)

    @raise_gc_threshold()
    def _load_igt_parts(self, read_bytes: Callable[[str], bytes], exclude: list[str]) -> list[str]:
        """Load the tokenizer, the igt components and the corrections. Return the names of the first
        two.
        """
        components = {"tokenizer": self.tokenizer, **dict(self.components)}
        names = [
            name
            for name in components
            if isinstance(components[name], Serializable) and name not in exclude
        ]
        parts = {name: deserialize_state(read_bytes(name)) for name in names}
        if any(part.version < FORMAT_VERSION for part in parts.values()):
            parts = migration.migrate(parts, self.pipe_factories)
        for name in names:
            parts[name].load(components[name].set_state)
        if CORRECTIONS_NAME not in exclude:
            saved = parts.get(CORRECTIONS_NAME) or deserialize_state(read_bytes(CORRECTIONS_NAME))
            self.corrections = saved.load(Corrections.from_dict)
        return names

    def _get_corrections_to_save(self, exclude: list[str]) -> Corrections:
        return Corrections() if CORRECTIONS_NAME in exclude else self.corrections

    def _list_required_strings(self) -> list[str]:
        """Return the strings that other components need: their labels, and the words that have
        vectors.
        """
        labels = {label for labels in self.pipe_labels.values() for label in labels}
        strings, vectors = self.vocab.strings, getattr(self.vocab.vectors, "key2row", {})
        return sorted(labels.union(strings[key] for key in vectors if key in strings))
