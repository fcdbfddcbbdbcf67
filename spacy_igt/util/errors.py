"""The exceptions of spacy-igt. Each message says how to resolve the error."""


class IGTError(ValueError):
    """The base class of every exception that spacy-igt raises deliberately."""


class AlignmentError(IGTError):
    """A gloss line is not aligned with its morpheme line."""


class FormatError(IGTError):
    """A file cannot be read or written."""


class AccessError(FormatError):
    """The operating system refused to read or write a file, regardless of its content."""


class DataLossError(FormatError):
    """An edit would delete annotation that it does not name."""

    def __init__(self, location: str, description: str) -> None:
        super().__init__(location, description)
        self.location, self.description = location, description

    def __str__(self) -> str:
        return (
            f"{self.location}: this edit would delete {self.description}. Undo the edit, "
            "or pass --force (force=True in Python) to delete those values."
        )


class ModelError(IGTError):
    """A model cannot be trained, loaded or run."""


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Return `count` with `noun` or its `plural`, such as `1 record` or `2,500 records`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
