"""Rendering records as an HTML fragment for a notebook, or as a standalone page."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..record.grams import GramList
from ..record.igt import IGT
from ..util.errors import IGTError
from .markup import DOUBTFUL_BELOW, Links, RecordWriter, escape

if TYPE_CHECKING:
    from spacy.tokens import Doc

_PAGE_TEMPLATE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<main>
{body}
</main>
</body>
</html>
"""
# Browsers lay out each block lazily. With one record per block, the first Tab stalls a long page.
_RECORDS_PER_BLOCK = 50
# The last two classes stop a notebook from rendering text between dollar signs as mathematics.
_CONTAINER_START_TAG = '<div class="igt tex2jax_ignore mathjax_ignore" translate="no">'


class Html(str):
    """A string that a notebook displays as HTML."""

    def _repr_html_(self) -> str:
        return str(self)


def render(
    records: "Doc | IGT | Iterable[Doc | IGT]",
    *,
    page: bool = False,
    title: str = "Interlinear glossed text",
    doubtful_below: float = DOUBTFUL_BELOW,
    grams: GramList | None = None,
) -> Html:
    """Render one or more Docs or records as HTML, in a string that a notebook displays.

    page: If True, return a complete document instead of a fragment.
    title: The document's title and heading.
    doubtful_below: The confidence below which a guess is marked as doubtful.
    grams: Decides what is set in small capitals. The default is the built-in list.

    Raise IGTError if `doubtful_below` is not from 0 to 1, or an item is not a Doc or a record.
    """
    if not 0 <= doubtful_below <= 1:
        raise IGTError(f"doubtful_below must be a probability from 0 to 1, not {doubtful_below}.")
    is_single = not isinstance(records, Iterable) or isinstance(records, str) or _is_doc(records)
    writer = RecordWriter(grams or GramList(), doubtful_below)
    items: Any = [records] if is_single else records
    lines, document = [], None
    for record, links in map(_get_record_and_links, items):
        starts_document = record.document not in (None, document) and not is_single
        heading = f'<h2 dir="auto">{escape(record.document or "")}</h2>' if starts_document else ""
        lines.append(f"{heading}{writer.render_record(record, links)}\n")
        document = record.document
    blocks = (
        "".join(lines[start : start + _RECORDS_PER_BLOCK])
        for start in range(0, len(lines), _RECORDS_PER_BLOCK)
    )
    records_html = "".join(f'<div class="igt-records">\n{block}</div>' for block in blocks)
    style = read_display_asset("records.css") + writer.render_link_css()
    if page:
        heading = f'<h1 dir="auto">{escape(title)}</h1>'
        return render_standalone_page(
            title,
            f"{heading}\n{_CONTAINER_START_TAG}{writer.render_legend()}{records_html}</div>",
            style,
        )
    return Html(
        f"<style>{style}</style>\n{_CONTAINER_START_TAG}{records_html}{writer.render_legend()}</div>"
    )


def render_standalone_page(title: str, body: str, style: str) -> Html:
    """Return a self-contained HTML document with the HTML `body` and the extra CSS `style`."""
    return Html(
        _PAGE_TEMPLATE.format(
            title=escape(title), style=read_display_asset("page.css") + style, body=body
        )
    )


@cache
def read_display_asset(name: str) -> str:
    """Return the text of the style sheet or template `name` in this package."""
    return Path(__file__).with_name(name).read_text("utf-8")


def _is_doc(item: object) -> bool:
    # Duck typing, since importing spaCy would slow down the rendering of plain records.
    return hasattr(item, "user_data")


def _get_record_and_links(item: Any) -> tuple[IGT, Links | None]:
    if isinstance(item, IGT):
        return item, None
    if not _is_doc(item):
        raise IGTError(
            f"render takes Docs or IGT records, not {type(item).__name__}; "
            "pass it nlp(record) or read(path)."
        )
    from ..pipeline import language  # noqa: F401  It registers `doc._`, which a Doc from a DocBin lacks.
    from ..pipeline.state import get_sentence_state

    get_sentence_state(item)  # Raises for a Doc of another pipeline.
    return item._.igt, _collect_links(item)


def _collect_links(doc: "Doc") -> Links | None:
    alignment = doc._.alignment
    if alignment is None or not alignment.pairs:
        return None
    targets = defaultdict(list)
    for morpheme_index, token in alignment.pairs:
        targets[morpheme_index].append(token)
    linked_indices = sorted({token for _, token in alignment.pairs})
    numbers = {token: number for number, token in enumerate(linked_indices, 1)}
    return Links([token.text_with_ws for token in doc._.translation], numbers, targets)
