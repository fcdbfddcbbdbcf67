"""Derive a form's affix delimiters from the name of its morph type."""

import re

from ...record.leipzig import SEPARATORS, strip_diacritics

# FLEx names the types in the project's analysis language, so only name prefixes are matched.
_TEMPLATES_BY_TYPE = {
    "pr[ea]fi": "{}-",
    "suf": "-{}",
    "infi[xjs]": "<{}>",
    "pro[ck]lit": "{}=",
    "en[ck]lit": "={}",
}


def add_affix_delimiters(form: str, morph_type: str) -> str:
    """Return `form` with the delimiters of `morph_type`.

    Existing delimiters are preserved, except that an infix such as `-um-` becomes `<um>`.
    """
    type_name = strip_diacritics(morph_type.strip())
    if "bound" in type_name:
        return form.removeprefix("*")
    template = next(
        (
            candidate
            for pattern, candidate in _TEMPLATES_BY_TYPE.items()
            if re.match(pattern, type_name)
        ),
        "{}",
    )
    bare_form = form.strip(SEPARATORS + "<>‹›")
    return (
        template.format(bare_form)
        if bare_form and (bare_form == form or template == "<{}>")
        else form
    )
