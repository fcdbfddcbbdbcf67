"""Safe parsing, in-place editing and reassembly of XML."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from spacy_igt.formats.common import xmlfile
from spacy_igt.util.errors import FormatError

IRREGULAR_XML = """\ufeff<?xml version='1.0'?>\r
<!DOCTYPE root SYSTEM "root.dtd">\r
<!-- <r>not one</r> -->\r
<root xmlns:x='urn:x'>\r
  <group n='1>2'><title>One</title>\r
    <r x:id = "a" />\r
    <?keep <r>?><r>b &#233; <![CDATA[</r>]]></r >\r
  </group>\r
  <group/>\r
  <group><r>c</r><foot/></group>\r
</root>\r
"""


def extract_fragments(text):
    file = xmlfile.XMLFile(text)
    return list(file.extract_fragments(list(file.root.iter("r"))))


def test_fragments_reassemble_to_the_same_bytes():
    assert xmlfile.assemble_fragments(extract_fragments(IRREGULAR_XML)) == IRREGULAR_XML.encode()


def test_a_subset_keeps_its_ancestors_and_no_other_record():
    _, second, third = extract_fragments(IRREGULAR_XML)
    root = etree.fromstring(xmlfile.assemble_fragments([third, second]))
    assert [element.text for element in root.iter("r")] == ["c", "b é </r>"]
    assert root[-1].findtext("title") == "One"


def test_large_header_is_stored_with_the_first_fragment_only():
    text = f"<root><meta>{'x' * 9000}</meta><r/><r/></root>"
    first, second = extract_fragments(text)
    assert len(str(second)) < 200
    assert xmlfile.assemble_fragments([second, first]) == text.encode()


def test_fragments_of_two_files_keep_their_namespaces():
    root = etree.fromstring(
        xmlfile.assemble_fragments(
            extract_fragments("<root><r/></root>") + extract_fragments(IRREGULAR_XML)
        )
    )
    assert [element.get("{urn:x}id") for element in root.iter("r")] == [None, "a", None, None]


def test_edits_preserve_all_other_text():
    file = xmlfile.parse_fragment(
        "<a x:k='1'>\r\n  <b  k='1' />\r\n  <c><d>old</d></c>\r\n  <e/></a>"
    )
    element_b, element_c, element_e = file.root
    file.insert_after(element_b, xmlfile.render_element("n", [xmlfile.render_element("m", "<")]))
    file.set_text(element_b, "&")
    file.set_attribute(element_b, "k", None)
    file.set_text(element_c[0], "gone anyway")
    file.remove(element_c)
    file.set_attribute(element_e, "k", '"')
    assert file.render_edited_text() == (
        "<a x:k='1'>\r\n  <b>&amp;</b>\r\n  <n>\r\n    <m>&lt;</m>\r\n  </n>\r\n"
        '  <e k="&quot;"/></a>'
    )


@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]) | st.sampled_from("\t\r\n")))
def test_arbitrary_text_is_escaped_in_content_and_attributes(text):
    element = etree.fromstring(
        xmlfile.render_element("a", [xmlfile.render_element("b", text, k=text)])
    )[0]
    assert (element.text or "", element.get("k")) == (text, text)


def test_error_names_an_invalid_xml_character():
    with pytest.raises(FormatError, match=r"U\+0007 in 'be\\x07ll'"):
        xmlfile.render_element("a", "be\all")


NESTED_ENTITIES = "".join(f'<!ENTITY e{depth + 1} "{f"&e{depth};" * 10}">' for depth in range(10))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'\n<!DOCTYPE a [<!ENTITY e0 "ha">{NESTED_ENTITIES}]><a>&e10;</a>', ":2: a DOCTYPE"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', ":1: a DOCTYPE"),
        ('<!DOCTYPE a SYSTEM "a.dtd">\n<a>&e;</a>', ":2: the entity &e;"),
        ("<a>" * 100_000, ":1: .* limit of 256"),
        ("<a>\n<b></a>", ":2: the XML cannot be read .*mismatch"),
        ("<!--" * 100_000, ":1: the XML cannot be read"),
        ("", ":1: the XML cannot be read"),
    ],
    ids=["laughs", "external", "undefined", "deep", "mismatch", "comments", "empty"],
)
def test_invalid_xml_is_rejected_quickly_with_its_location(tmp_path, text, message):
    path = tmp_path / "bad.xml"
    path.write_text(text)
    start_time = time.process_time()
    with pytest.raises(FormatError, match="bad.xml" + message):
        xmlfile.load_xml(path)
    assert time.process_time() - start_time < 1


def test_explicit_or_declared_encoding_is_used(tmp_path):
    path = tmp_path / "a.xml"
    path.write_bytes(b"<a>\n<r>caf\xe9</r></a>")
    with pytest.raises(FormatError, match=r"a\.xml:2: .*--encoding"):
        xmlfile.load_xml(path)
    assert xmlfile.load_xml(path, "cp1252").root[0].text == "café"
    path.write_bytes(b'<?xml version="1.0" encoding="ISO-8859-1"?><a><r>caf\xe9</r></a>')
    file = xmlfile.load_xml(path)
    (fragment,) = file.extract_fragments(list(file.root))
    content = xmlfile.assemble_fragments([{**fragment, "raw": "<r>caféʔ</r>"}])
    assert etree.fromstring(content)[0].text == "caféʔ"


def test_short_header_elements_are_stored_with_every_fragment():
    text = f"<root><title>T</title><meta>{'x' * 9000}</meta><r/><r/><languages/></root>"
    _, second = extract_fragments(text)
    assert xmlfile.assemble_fragments([second]) == b"<root><title>T</title><r/><languages/></root>"
