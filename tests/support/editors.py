"""Simulate manual editing of a file in each format: forms and glosses change, markers do not."""

import csv
import json
import re
from dataclasses import replace
from itertools import count

from lxml import etree

from spacy_igt import read, write


class LineEditor:
    """An editor for formats with a morpheme line and a gloss line.

    In all editors, `forms` and `glosses` have one item for each morpheme of a word.
    """

    def __init__(self, path):
        self.path = path

    def edit_lines(self, sentence_index, transform):
        """Replace a sentence's morpheme and gloss lines with the result of `transform` on both."""
        raise NotImplementedError

    def splice(self, sentence_index, start, end, forms, glosses):
        def splice_lines(form_line, gloss_line):
            lines = form_line.split(), gloss_line.split()
            for line, word in zip(lines, (forms, glosses), strict=True):
                line[start:end] = ["-".join(word)] if word else []
            return map(" ".join, lines)

        self.edit_lines(sentence_index, splice_lines)

    def set_word(self, sentence_index, word_index, forms, glosses):
        self.splice(sentence_index, word_index, word_index + 1, forms, glosses)

    def insert_word(self, sentence_index, word_index, forms, glosses):
        self.splice(sentence_index, word_index, word_index, forms, glosses)

    def delete_word(self, sentence_index, word_index):
        self.splice(sentence_index, word_index, word_index + 1, [], [])

    def replace_all(self, old, new):
        """Replace the whole word `old` with `new` throughout the file, as a text editor would."""
        content = self.path.read_bytes().decode()
        self.path.write_bytes(re.sub(rf"\b{re.escape(old)}\b", new, content).encode())


class MarkerEditor(LineEditor):
    def edit_lines(self, sentence_index, transform):
        lines = [" ".join(line.split()) for line in self.path.read_text("utf-8").splitlines()]
        line_indices = [
            [
                line_index
                for line_index, line in enumerate(lines)
                if re.match(rf"\\{marker}\b", line)
            ][sentence_index]
            for marker in ("mb?", "ge?")
        ]
        markers, values = zip(
            *(lines[line_index].split(maxsplit=1) for line_index in line_indices), strict=True
        )
        # Toolbox gives each affix a column.
        values = (re.sub(r"\s+-|-\s+", "-", value) for value in values)
        for line_index, marker, value in zip(
            line_indices, markers, transform(*values), strict=True
        ):
            lines[line_index] = f"{marker} {value}"
        self.path.write_text("\n".join(lines) + "\n", "utf-8")


class JSONEditor(LineEditor):
    def edit_lines(self, sentence_index, transform):
        rows = list(map(json.loads, self.path.read_text("utf-8").splitlines()))
        row = rows[sentence_index]
        row["morphemes"], row["glosses"] = transform(row["morphemes"], row["glosses"])
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        self.path.write_text("".join(lines), "utf-8")


class TableEditor(LineEditor):
    def edit_lines(self, sentence_index, transform):
        with self.path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        row = rows[sentence_index]
        lines = transform(row["Analyzed_Word"], row["Gloss"])
        row["Analyzed_Word"], row["Gloss"] = (line.replace(" ", "\t") for line in lines)
        with self.path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)


class DocBinEditor(LineEditor):
    """Edits a DocBin through the Python API, without updating the provenance markers."""

    def edit_lines(self, sentence_index, transform):
        records = list(read(self.path))
        morphemes, glosses = transform(
            records[sentence_index].morphemes, records[sentence_index].glosses
        )
        records[sentence_index] = replace(
            records[sentence_index], morphemes=morphemes, glosses=glosses
        )
        write(self.path, records)

    def replace_all(self, old, new):
        pattern = re.compile(rf"\b{re.escape(old)}\b")
        for sentence_index, _ in enumerate(list(read(self.path))):
            self.edit_lines(
                sentence_index, lambda *lines: (pattern.sub(new, line) for line in lines)
            )


class XMLEditor(LineEditor):
    id_counter = count()

    def __init__(self, path):
        self.path, self.tree = path, etree.parse(path)

    def save(self):
        self.tree.write(self.path, encoding="utf-8", xml_declaration=True)

    def generate_id(self):
        return f"manual{next(self.id_counter)}"


def remove_element(element):
    element.getparent().remove(element)


class FlexEditor(XMLEditor):
    def get_words(self, sentence_index):
        return self.tree.xpath("//phrase/words")[sentence_index]

    def set_word(self, sentence_index, word_index, forms, glosses):
        self.set_morphs(
            self.get_words(sentence_index)[word_index].find("morphemes"), forms, glosses
        )

    def set_morphs(self, morphemes, forms, glosses):
        del morphemes[len(forms) :]
        while len(morphemes) < len(forms):
            etree.SubElement(morphemes, "morph")
        for morph, form, gloss in zip(morphemes, forms, glosses, strict=True):
            for kind, language, text in ("txt", "qaa", form), ("gls", "en", gloss.strip("*")):
                item = morph.find(f"item[@type='{kind}']")
                if item is None:
                    item = etree.SubElement(morph, "item", type=kind, lang=language)
                if (item.text or "").strip("-") != text:
                    item.text = text
        self.save()

    def insert_word(self, sentence_index, word_index, forms, glosses):
        word = etree.Element("word")
        etree.SubElement(word, "item", type="txt", lang="qaa").text = "".join(forms)
        self.get_words(sentence_index).insert(word_index, word)
        self.set_morphs(etree.SubElement(word, "morphemes"), forms, glosses)

    def delete_word(self, sentence_index, word_index):
        del self.get_words(sentence_index)[word_index]
        self.save()


class ElanEditor(XMLEditor):
    """For the tiers text > words > morphemes > glosses, with one annotation per word or morph."""

    def get_children(self, parent, tier):
        path = f"TIER[@TIER_ID='{tier}']/*/*[@ANNOTATION_REF='{parent.get('ANNOTATION_ID')}']"
        next_by_id = {
            annotation.get("PREVIOUS_ANNOTATION"): annotation
            for annotation in self.tree.xpath(path)
        }
        chain = [next_by_id[None]] if next_by_id else []
        while chain and chain[-1].get("ANNOTATION_ID") in next_by_id:
            chain.append(next_by_id[chain[-1].get("ANNOTATION_ID")])
        return chain

    def add_child(self, parent, tier):
        wrapper = etree.SubElement(self.tree.find(f"TIER[@TIER_ID='{tier}']"), "ANNOTATION")
        ids = {"ANNOTATION_ID": self.generate_id(), "ANNOTATION_REF": parent.get("ANNOTATION_ID")}
        annotation = etree.SubElement(wrapper, "REF_ANNOTATION", ids)
        etree.SubElement(annotation, "ANNOTATION_VALUE")
        return annotation

    def remove_annotation(self, annotation):
        for child in self.tree.xpath(f"//*[@ANNOTATION_REF='{annotation.get('ANNOTATION_ID')}']"):
            self.remove_annotation(child)
        remove_element(annotation.getparent())

    def link_annotations(self, chain):
        for previous, annotation in zip([None, *chain], chain, strict=False):
            annotation.attrib.pop("PREVIOUS_ANNOTATION", None)
            if previous is not None:
                annotation.set("PREVIOUS_ANNOTATION", previous.get("ANNOTATION_ID"))

    def get_sentence(self, sentence_index):
        return self.tree.xpath("TIER[@TIER_ID='text']/*/*")[sentence_index]

    def set_word(self, sentence_index, word_index, forms, glosses):
        self.set_morphs(
            self.get_children(self.get_sentence(sentence_index), "words")[word_index],
            forms,
            glosses,
        )

    def set_morphs(self, word, forms, glosses):
        if self.tree.find("TIER[@TIER_ID='morphemes']").get("LINGUISTIC_TYPE_REF") == "spacy-igt":
            forms, glosses = ["-".join(forms)], ["-".join(glosses)]
        morphs = self.get_children(word, "morphemes")
        for surplus in morphs[len(forms) :]:
            self.remove_annotation(surplus)
        morphs = morphs[: len(forms)] + [
            self.add_child(word, "morphemes") for _ in forms[len(morphs) :]
        ]
        self.link_annotations(morphs)
        for morph, form, gloss in zip(morphs, forms, glosses, strict=True):
            if (morph[0].text or "").strip("-") != form:
                morph[0].text = form
            (self.get_children(morph, "glosses") or [self.add_child(morph, "glosses")])[0][
                0
            ].text = gloss
        self.save()

    def insert_word(self, sentence_index, word_index, forms, glosses):
        words = self.get_children(self.get_sentence(sentence_index), "words")
        words.insert(word_index, self.add_child(self.get_sentence(sentence_index), "words"))
        words[word_index][0].text = "".join(forms)
        self.link_annotations(words)
        self.set_morphs(words[word_index], forms, glosses)

    def delete_word(self, sentence_index, word_index):
        words = self.get_children(self.get_sentence(sentence_index), "words")
        self.remove_annotation(words.pop(word_index))
        self.link_annotations(words)
        self.save()


class XigtEditor(XMLEditor):
    """An example has an item for each word and morpheme, or else one for each line."""

    def get_tier(self, sentence_index, tier_type):
        return self.tree.findall("igt")[sentence_index].find(f"tier[@type='{tier_type}']")

    def edit_lines(self, sentence_index, transform):
        items = [
            self.get_tier(sentence_index, tier_type)[0] for tier_type in ("morphemes", "glosses")
        ]
        items[0].text, items[1].text = transform(*(item.text for item in items))
        self.save()

    def get_children(self, sentence_index, tier_type, parent):
        query = "item[@segmentation=$id or @alignment=$id]"
        return self.get_tier(sentence_index, tier_type).xpath(query, id=parent.get("id"))

    def add_child(self, sentence_index, tier_type, parent):
        tier = self.get_tier(sentence_index, tier_type)
        link = "segmentation" if tier.get("segmentation") else "alignment"
        return etree.SubElement(tier, "item", {"id": self.generate_id(), link: parent.get("id")})

    def splice(self, sentence_index, start, end, forms, glosses):
        if (words := self.get_tier(sentence_index, "words")) is None:
            return super().splice(sentence_index, start, end, forms, glosses)
        if start == end:
            words.insert(start, etree.Element("item", id=self.generate_id(), segmentation="p1"))
            words[start].text = "".join(forms)
        word = words[start]
        morphemes = self.get_children(sentence_index, "morphemes", word)
        for surplus in morphemes[len(forms) :]:
            for item in surplus, *self.get_children(sentence_index, "glosses", surplus):
                remove_element(item)
        morphemes += [
            self.add_child(sentence_index, "morphemes", word) for _ in forms[len(morphemes) :]
        ]
        for morpheme, form, gloss in zip(morphemes, forms, glosses, strict=False):
            gloss_items = self.get_children(sentence_index, "glosses", morpheme)
            morpheme.text = form
            (gloss_items or [self.add_child(sentence_index, "glosses", morpheme)])[0].text = gloss
        if not forms:
            remove_element(word)
        self.save()


EDITORS = {
    ".txt": MarkerEditor,
    ".sfm": MarkerEditor,
    ".jsonl": JSONEditor,
    ".csv": TableEditor,
    ".spacy": DocBinEditor,
    ".flextext": FlexEditor,
    ".eaf": ElanEditor,
    ".xml": XigtEditor,
}
