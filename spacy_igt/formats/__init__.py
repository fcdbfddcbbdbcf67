"""Read and write corpus files. Input formats are detected by content, output formats by suffix."""

from .reading import read
from .writing import check_output, write

__all__ = ["check_output", "read", "write"]
