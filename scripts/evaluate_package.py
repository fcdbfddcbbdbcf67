"""The project's last step: score the wheel itself, without adding it to the environment."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import typer

from spacy_igt import cli


def main(package: Path, gold: Path, output: Path) -> None:
    (wheel,) = package.glob("dist/*.whl")
    with TemporaryDirectory() as site_directory, ZipFile(wheel) as archive:
        archive.extractall(site_directory)  # Equivalent to installing a pure-Python wheel.
        sys.path.insert(0, site_directory)
        cli.main(["evaluate", wheel.name.split("-")[0], str(gold), "--output", str(output)])


if __name__ == "__main__":
    typer.run(main)
