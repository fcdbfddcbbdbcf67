"""Measure how much of a corpus's metadata is restored when it is stripped and glossed again.

python benchmarks/details.py DATA/formats/flextext/*/* DATA/formats/toolbox/kakabe/kakabe.txt

For FLEx exports: the percentage of correctly analysed morphs that have the source's type, form,
gloss spelling and citation form. For any corpus with parts of speech: their accuracy on held-out
texts, beside that of each morpheme's or word's most frequent tag.
"""

import argparse
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from lxml import etree

from spacy_igt import IGT, read, train, write
from spacy_igt.record.details import GLOSS_ITEMS, get_item_text, get_word_details
from spacy_igt.record.documents import make_folds
from spacy_igt.record.leipzig import normalize_form, split_punctuation
from spacy_igt.record.pos import get_pos_tags, has_morpheme_tags, split_pos_tag
from spacy_igt.util.collections import find_most_frequent_values

FOLDS = 3


def strip_analyses(source: Path, target: Path) -> None:
    tree = etree.parse(source)
    analyses = "//words/word/morphemes | //words/word/item[@type='gls' or @type='pos']"
    for element in tree.xpath(analyses):
        element.getparent().remove(element)
    tree.write(target, encoding="utf-8")


def get_morph_fields(details, language: str) -> tuple[str, ...]:
    gloss = (get_item_text(details.items, item_type, language) for item_type in GLOSS_ITEMS)
    return (
        details.type,
        get_item_text(details.items, "txt"),
        get_item_text(details.items, "cf"),
        *gloss,
    )


def compare_morphs(gold: Sequence[IGT], predicted: Sequence[IGT]) -> Iterator[bool]:
    """Yield, for each morph of a correctly analysed word, whether its fields match the source."""
    for gold_record, record in zip(gold, predicted, strict=True):
        for gold_word, word in (
            zip(gold_record.words, record.words, strict=True) if not gold_record.problem else ()
        ):
            pairs = (
                [(normalize_form(morph.form), morph.gloss) for morph in side.morphemes]
                for side in (gold_word, word)
            )
            if gold_word.is_glossed and next(pairs) == next(pairs):
                sides = (
                    get_word_details(gold_word, gold_record.details),
                    get_word_details(word, record.details),
                )
                language = gold_record.source.tiers["gloss_tier"]
                for expected, actual in zip(*(side.morphemes for side in sides), strict=True):
                    if expected.items:
                        expected_fields = get_morph_fields(expected, language)
                        yield expected_fields == get_morph_fields(actual, language)


def iter_pos_tags(
    records: Sequence[IGT], unit: str
) -> Iterator[tuple[tuple[int, int, int], str, str]]:
    """Yield the position, form and part of speech of each tagged `unit`: "morpheme" or "word"."""
    for record_index, record in enumerate(records):
        tagged_words = zip(record.words, get_pos_tags(record) or (), strict=False)
        for word_index, (word, tag) in enumerate(tagged_words):
            if unit == "word":
                if tag.text:
                    yield (
                        (record_index, word_index, 0),
                        normalize_form(split_punctuation(word.form)[1]),
                        tag.text,
                    )
                continue
            morphs = get_word_details(word, record.details).morphemes
            tags = [get_item_text(morph.items, "msa") for morph in morphs]
            tags = tags if record.details and any(tags) else split_pos_tag(word, tag.text) or ()
            for index, (morpheme, text) in enumerate(zip(word.morphemes, tags, strict=False)):
                if text:
                    yield (record_index, word_index, index), normalize_form(morpheme.form), text


def report_pos_accuracy(path: Path, settings: dict) -> Iterator[str]:
    """Yield a line of tagging accuracy for each unit, with gold morphemes and predicted glosses."""
    gold = [record for record in read(path) if record.is_glossed and not record.problem]
    words = (word for record in gold if record.details for word in record.details.words.values())
    has_msa = any(get_item_text(morph.items, "msa") for word in words for morph in word.morphemes)
    units = ["morpheme"] if any(map(has_morpheme_tags, gold)) else ["morpheme"] * has_msa + ["word"]
    folds = make_folds(
        [record.document for record in gold], [len(record.words) for record in gold], FOLDS
    ).fold_indices
    counts: Counter = Counter()
    for held_out in set(folds) if len(gold) > 20 and any(record.pos for record in gold) else ():
        training = [record for record, index in zip(gold, folds, strict=True) if index != held_out]
        test = [record for record, index in zip(gold, folds, strict=True) if index == held_out]
        inputs = (
            replace(record, glosses=None, pos=None, details=None, auto_glosses=None)
            for record in test
        )
        predictions = [doc._.igt for doc in train(training, **settings).document(inputs)]
        for unit in units:
            form_tag_pairs = [(form, tag) for _, form, tag in iter_pos_tags(training, unit)]
            tags_by_form = find_most_frequent_values(form_tag_pairs)
            fallback = find_most_frequent_values(("", tag) for _, tag in form_tag_pairs).get("")
            actual = {position: tag for position, _, tag in iter_pos_tags(predictions, unit)}
            for position, form, tag in iter_pos_tags(test, unit):
                counts.update({(unit, "all"): 1, (unit, "model"): actual.get(position) == tag})
                counts[unit, "baseline"] += tags_by_form.get(form, fallback) == tag
    for unit in (unit for unit in units if counts[unit, "all"]):
        model, baseline = (
            100 * counts[unit, system] / counts[unit, "all"] for system in ("model", "baseline")
        )
        yield f"{counts[unit, 'all']:,} {unit} tags: {model:.1f}, most frequent {baseline:.1f}"


def report_restored_morphs(path: Path, settings: dict) -> Iterator[str]:
    """Strip and regloss a FLEx export, and yield a line on how many morphs match the source."""
    gold = list(read(path))
    if gold[0].source.format != "flex" or not any(record.is_glossed for record in gold):
        return
    with TemporaryDirectory() as directory:
        copy, nlp = Path(directory, "text.flextext"), train(path, **settings)
        strip_analyses(path, copy)
        write(copy, nlp.document(read(copy, tiers=nlp.tiers)))
        if matches := list(compare_morphs(gold, list(read(copy, tiers=nlp.tiers)))):
            yield f"{len(matches):,} morphs: {100 * fmean(matches):.1f} as in the source"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--translation-model")
    arguments = parser.parse_args()
    logging.getLogger("spacy_igt").setLevel(logging.ERROR)
    settings = {"translation_model": arguments.translation_model}
    for path in arguments.corpora:
        figures = [*report_restored_morphs(path, settings), *report_pos_accuracy(path, settings)]
        print(f"{path.parent.name}/{path.name}: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
