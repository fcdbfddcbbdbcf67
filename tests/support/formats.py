"""Helpers that compare a written file with its expected content."""

from collections import Counter

from lxml import etree

from spacy_igt import read, write
from spacy_igt.record.leipzig import to_single_gloss

SCHEMAS = {".flextext": "flex/FlexInterlinear.xsd", ".eaf": "eaf/EAFv3.0.xsd"}
EDGE_CASE_LINES = [
    ("tana-k-'m", "eat-TR-3"),
    ("sobi sobi sobi", "be:PST father\\tr 1SG>2SG"),
    ("ku<r>al-a ku‹r›al", "big<PL>-F big‹PL›"),
    ("bar~bar-im ta~ka ~", "red~ATT-PL stone"),
    ("[tu mar]=ke", "[two man]=ADD"),
    ("a--b -ti na- x =ke", "A--B -PST NEG- X =ADD"),
    ("mu-Ø mu-0 0", "go-3SG go-3SG 0"),
    ('"ma-ku-ta!" , a - b', "NEG-go-IMP A B"),
    ("xol xol-a", "*** ???-F"),
    ("a b c d", "A B C D E"),
    ("inu-ga inu", "dog-NOM dog-NOM"),
]


def round_trip(directory, suffix, records):
    """Write `records` to a new file with `suffix` in `directory`, and return them as read back."""
    (directory / f"out{suffix}").unlink(missing_ok=True)
    write(directory / f"out{suffix}", records)
    return list(read(directory / f"out{suffix}"))


def get_xml_suffix(file_name):
    return ".eaf" if file_name.endswith(".eaf") else ".flextext"


def gloss_file(nlp, input_path, output_path):
    """Gloss the file at `input_path`, write it to `output_path`, and return the glossed records."""
    records = [doc._.igt for doc in nlp.pipe(read(input_path))]
    write(output_path, records)
    return records


def extract_analyses(record):
    """Return what every format must preserve: each morpheme, its gloss and their guess flags."""
    if record.problem:
        return record.morphemes, record.glosses
    return [
        (
            word.guessed,
            [
                (morpheme.form, to_single_gloss(morpheme.gloss or ""), morpheme.guessed)
                for morpheme in word.morphemes
            ],
        )
        for word in record.words
        if not word.punctuation
    ]


def count_schema_violations(real_data, path):
    """Count the schema errors and the dangling references in a FLEx or ELAN file."""
    schema = etree.XMLSchema(file=real_data / "formats/schema" / SCHEMAS[get_xml_suffix(path.name)])
    # The validator skips the content of an unexpected element, so use the name in the schema.
    tree = etree.parse(path)
    for phrase in tree.xpath("//phrases/word"):
        phrase.tag = "phrase"
    schema.validate(tree)
    ids = Counter(tree.xpath("//@ANNOTATION_ID | //@TIME_SLOT_ID"))
    dangling = [ref for ref in tree.xpath("//@ANNOTATION_REF") if ids[ref] != 1]
    return Counter([error.message for error in schema.error_log] + dangling)


def count_xml_contents(path):
    """Count each element's text and attributes, keyed by its path from the root."""
    counts, element_paths = Counter(), {None: ""}
    for element in etree.parse(path).iter(etree.Element):
        attributes = {name: value for name, value in element.items() if name != "analysisStatus"}
        element_paths[element] = f"{element_paths[element.getparent()]}/{element.tag}{attributes}"
        text = (element.text or "").strip()
        if text or (attributes and element.tag != "item"):
            counts[element_paths[element], text] += element.get("NAME") != "lastUsedAnnotationId"
    return counts
