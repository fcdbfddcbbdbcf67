"""Train the prior: the CRFs' initial weights, and the two rescorers.

python scripts/make_prior.py DATA spacy_igt/models/rescoring/prior.json

DATA has benchmark/CORPUS/train.txt and texts/CORPUS/train/. Nothing else in it is read.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer
from prior import crf_weights, network, simulation
from spacy.util import load_config, load_model_from_config

from spacy_igt import IGT, read
from spacy_igt.cli import report_errors_and_warnings
from spacy_igt.models.glosser.features import CANDIDATE_GROUPS
from spacy_igt.models.rescoring.prior import InitialWeights, Prior
from spacy_igt.models.segmenter.features import SEGMENTER_FEATURE_GROUPS
from spacy_igt.pipeline.examples import make_examples
from spacy_igt.pipeline.language import IGTLanguage
from spacy_igt.record.documents import group_by_document, make_folds
from spacy_igt.training.runs import resolve_config_path

ODIN = [f"odin-{language}" for language in ("jpn", "kor", "nob", "tur", "ita", "rus")]
TEXT_CORPORA = [
    *("jarawara", "hewrami", "muyu", "kilmeri", "kalamang"),
    *("jinghpaw", "sanzhi", "sumbawa", "nafsan", "nkurd"),
]
CORPORA = ["palula", "teop", "bora", *ODIN, *TEXT_CORPORA]
CREDIT = (
    "Trained on corpora under CC BY: Palula from Dictionaria (Henrik Liljegren); from Multi-CAST "
    "(Haig and Schnell, eds.), Teop (Mosel and Schnell), Bora (Seifart and Hong), Kalamang "
    "(Visser), Jinghpaw (Kurabe), Sanzhi Dargwa (Forker and Schiborr), Sumbawa (Shiohara), Nafsan "
    "(Thieberger and Brickell) and Northern Kurdish (Haig, Vollmer and Thiele); from Open Text "
    "Collections (Language Science Press), Jarawara (Alan Vogel), Hewrami, Muyu (Alexander Zahrer) "
    "and Kilmeri; and ODIN (Lewis and Xia 2010), as converted by Ginn et al."
)
# The corpora that each prior excludes. The last prior is the released one.
EXCLUDED_CORPORA = [CORPORA[0::3], CORPORA[1::3], CORPORA[2::3], []]
# Folds are held out up to about this many words, so that small and large corpora weigh the same.
FOLDS, TARGET_HELD_OUT_WORDS = 4, 3500
COMPONENTS = {"glosser": "igt_source_crf", "segmenter": "igt_segmenter"}


class Split(NamedTuple):
    """A corpus's training records, its held-out texts, and the file of the model trained on it."""

    corpus: str
    train: list[IGT]
    held_out_texts: list[list[IGT]]
    model_path: Path

    def create_model(self, prior: Path) -> IGTLanguage:
        settings = {f"components.{name}.model.prior": str(prior) for name in COMPONENTS.values()}
        return load_model_from_config(
            load_config(resolve_config_path("default"), settings), auto_fill=True
        )


def read_usable_records(data: Path, corpus: str) -> list[IGT]:
    path = f"texts/{corpus}/train" if corpus in TEXT_CORPORA else f"benchmark/{corpus}/train.txt"
    return [record for record in read(data / path) if record.is_glossed and not record.problem]


def iter_splits(data: Path, directory: Path) -> Iterator[Split]:
    for corpus in TEXT_CORPORA:
        records = read_usable_records(data, corpus)
        sizes = [len(record.words) for record in records]
        folds = make_folds([record.document for record in records], sizes, FOLDS).fold_indices
        for fold in range(min(FOLDS, math.ceil(FOLDS * TARGET_HELD_OUT_WORDS / sum(sizes)))):
            train = [
                record
                for record, record_fold in zip(records, folds, strict=True)
                if record_fold != fold
            ]
            held_out = (
                record
                for record, record_fold in zip(records, folds, strict=True)
                if record_fold == fold
            )
            texts = list(map(list, group_by_document(held_out)))
            yield Split(corpus, train, texts, directory / f"{corpus}-{fold}")


def map_in_parallel(function: Callable, *arguments: Iterable) -> list:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(function, *arguments))


def train_crf_priors(data: Path) -> list[Prior]:
    """Return a prior with CRF weights only for each item of EXCLUDED_CORPORA."""
    corpora = [read_usable_records(data, corpus) for corpus in CORPORA]
    batches = map_in_parallel(crf_weights.make_batches, corpora, range(len(CORPORA)))
    jobs = [
        {
            name: corpus_batches[model_index]
            for name, corpus_batches in zip(CORPORA, batches, strict=True)
            if name not in excluded
        }
        for excluded in EXCLUDED_CORPORA
        for model_index in range(len(COMPONENTS))
    ]
    with ThreadPoolExecutor(2) as pool:
        weights = list(pool.map(crf_weights.fit_shared_weights, jobs))
    return [
        Prior(
            list(job),
            InitialWeights(tuple(CANDIDATE_GROUPS), glosser),
            InitialWeights(tuple(SEGMENTER_FEATURE_GROUPS), segmenter),
        )
        for job, glosser, segmenter in zip(jobs[::2], weights[::2], weights[1::2], strict=True)
    ]


def train_split(split: Split, prior: Path) -> None:
    nlp = split.create_model(prior)
    nlp.initialize(lambda: make_examples(nlp, split.train))
    split.model_path.write_bytes(nlp.to_bytes(exclude=["igt_translation"]))


def load_split(split: Split, prior: Path) -> IGTLanguage:
    """Load the model of `split`, with the rescorers that the file `prior` currently has."""
    nlp = split.create_model(prior).from_bytes(split.model_path.read_bytes())
    for model, name in COMPONENTS.items():
        nlp.get_pipe(name).model.rescorer = getattr(Prior.load(str(prior)), model).rescorer
    return nlp


def collect_instances(split: Split, prior: Path, model: str) -> network.LabelledInstances:
    """Return the rescorer training data from `split` for `model`: "glosser" or "segmenter"."""
    collect = (
        simulation.collect_gloss_instances
        if model == "glosser"
        else simulation.collect_segmentation_instances
    )
    return collect(load_split(split, prior), split.held_out_texts)


def add_rescorers(
    priors: Sequence[Prior],
    model: str,
    corpora: Sequence[str],
    datasets: Sequence[network.LabelledInstances],
) -> list[Prior]:
    """Return `priors`, each with a rescorer for `model` fitted only on that prior's corpora.

    corpora: The name of the corpus that each of `datasets` comes from.
    """
    pairs = list(zip(corpora, datasets, strict=True))
    jobs = (
        network.concatenate_instances([dataset for name, dataset in pairs if name in prior.corpora])
        for prior in priors
    )
    return [
        prior._replace(**{model: getattr(prior, model)._replace(rescorer=rescorer)})
        for prior, rescorer in zip(priors, map_in_parallel(network.fit_rescorer, jobs), strict=True)
    ]


def save_held_out(priors: Sequence[Prior], directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for prior, excluded in zip(priors, EXCLUDED_CORPORA, strict=True):
        for corpus in excluded:
            prior.save(directory / f"{corpus}.json", CREDIT)


def main(
    data: Path,
    output: Path,
    held_out: Annotated[
        Path | None, typer.Option(help="A directory for CORPUS.json, a prior without CORPUS.")
    ] = None,
) -> None:
    with TemporaryDirectory() as temporary_directory:
        directory, priors = held_out or Path(temporary_directory), train_crf_priors(data)
        save_held_out(priors, directory)
        # Rescorers must be trained on models whose prior excludes the language, as it will in use.
        all_splits = list(iter_splits(data, Path(temporary_directory)))
        corpora = [split.corpus for split in all_splits]
        prior_paths = [directory / f"{corpus}.json" for corpus in corpora]
        map_in_parallel(train_split, all_splits, prior_paths)
        for model in COMPONENTS:
            datasets = map_in_parallel(
                collect_instances, all_splits, prior_paths, [model] * len(all_splits)
            )
            priors = add_rescorers(priors, model, corpora, datasets)
            save_held_out(priors, directory)
    priors[-1].save(output, CREDIT)


if __name__ == "__main__":
    with report_errors_and_warnings():
        typer.run(main)
