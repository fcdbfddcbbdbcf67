"""Find what an edit to a corpus file changed beyond the values that it names.

The oracle imports nothing from spacy_igt. It parses files with lxml, csv or line splitting.
"""

from . import conllu, elan, flex, table, toolbox, xigt
from .values import EditScope, split_tokens

__all__ = ["EditScope", "find_violations", "split_tokens"]

_FILE_COMPARATORS = {
    "cldf": table.compare_files,
    "conllu": conllu.compare_files,
    "elan": elan.compare_files,
    "flex": flex.compare_files,
    "toolbox": toolbox.compare_files,
    "xigt": xigt.compare_files,
}


def find_violations(format_name, before, after, scopes, encoding=None):
    """Return a message for each difference between two files that `scopes` do not permit.

    before, after: The bytes of the file.
    scopes: An EditScope for each edited sentence. Each permits changes to one sentence only.
    encoding: That of a file that is neither XML nor UTF-8.
    """
    if format_name not in ("elan", "flex", "xigt"):
        before, after = (
            content.decode(encoding or "utf-8", "surrogateescape") for content in (before, after)
        )
    violations, sentence_checks = _FILE_COMPARATORS[format_name](before, after)
    results = {}

    def run_check(check_index, scope_index):
        key = check_index, scope_index
        if key not in results:
            results[key] = sentence_checks[check_index](scopes[scope_index])
        return results[key]

    check_by_scope = {}

    def assign_scope(check_index, visited):
        """Extend the bipartite matching of changed sentences and scopes by an augmenting path."""
        # Sentences and scopes are usually in the same order, so try the next scope first.
        start = next(reversed(check_by_scope), -1) + 1
        indices = [*range(start, len(scopes)), *range(start)]
        for scope_index in sorted(indices, key=check_by_scope.__contains__):
            if scope_index in visited or run_check(check_index, scope_index):
                continue
            visited.add(scope_index)
            previous_check = check_by_scope.get(scope_index)
            if previous_check is None or assign_scope(previous_check, visited):
                check_by_scope[scope_index] = check_index
                return True
        return False

    for check_index in range(len(sentence_checks)):
        if not assign_scope(check_index, set()):
            candidates = (run_check(check_index, index) for index in range(len(scopes)))
            closest = min(candidates, key=len, default=[])
            return [*violations, *(closest or ["a sentence changed that no edit names"])]
    return violations
