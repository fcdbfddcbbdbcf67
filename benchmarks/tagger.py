"""Train the speed benchmark's reference: spaCy's tagger, from morphemes to their glosses."""

import random
from pathlib import Path

import spacy
import typer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from spacy_igt import read

EPOCHS, BATCH_SIZE = 20, 16


def main(train: Path, output: Path) -> None:
    nlp = spacy.blank("xx")
    nlp.add_pipe("tagger")
    examples = []
    for record in read(train):
        morphemes = (
            [] if record.problem else [morph for word in record.words for morph in word.morphemes]
        )
        tags = [(morpheme.gloss or morpheme.form).lstrip("!") or "_" for morpheme in morphemes]
        if morphemes:
            doc = Doc(nlp.vocab, [morpheme.token for morpheme in morphemes])
            examples.append(Example.from_dict(doc, {"tags": tags}))
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(EPOCHS):
        random.shuffle(examples)
        for batch in minibatch(examples, BATCH_SIZE):
            nlp.update(batch, sgd=optimizer)
    nlp.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
