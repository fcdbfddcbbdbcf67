"""The project's package step: `spacy package`, keeping the old build until the new is done."""

import io
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from spacy.cli.package import package

from spacy_igt import IGTError
from spacy_igt.cli import report_errors_and_warnings
from spacy_igt.util.files import replace_atomically

# With no isolation, the build downloads nothing.
BUILD_COMMAND = (sys.executable, "-m", "build", "--wheel", "--no-isolation")


def write_package_source(model: Path, directory: Path, name: str, version: str) -> Path:
    """Run `spacy package` into `directory`, and return the source path.

    Raise IGTError with spaCy's output if it fails. Otherwise that output is discarded.
    """
    try:
        with redirect_stdout(io.StringIO()) as messages:
            package(model, directory, name=name, version=version, create_sdist=False, silent=False)
    except SystemExit:
        raise IGTError(messages.getvalue().strip()) from None
    (source,) = directory.iterdir()
    return source


def main(model: Path, packages: Path, name: str, version: str) -> None:
    packages.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=packages) as directory:
        source = write_package_source(model, Path(directory), name, version)
        build = subprocess.run(BUILD_COMMAND, cwd=source, capture_output=True, text=True)
        if build.returncode:
            last_lines = (build.stdout + build.stderr).strip().splitlines()[-4:]
            raise IGTError("\n".join(["No wheel was built:", *last_lines]))
        (wheel,) = (path.name for path in source.glob("dist/*.whl"))
        with replace_atomically(packages / source.name) as temporary_path:
            shutil.copytree(
                source, temporary_path
            )  # A moved directory would keep its owner-only ACL.
    print(f"Built {packages / source.name / 'dist' / wheel}")


if __name__ == "__main__":
    with report_errors_and_warnings():
        typer.run(main)
