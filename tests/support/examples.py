"""The number of examples that a property test runs, which depends on the Hypothesis profile."""

import os

QUICK_PROFILE, FULL_PROFILE = "quick", "full"
PROFILE_NAME = os.environ.get("HYPOTHESIS_PROFILE") or QUICK_PROFILE


def get_example_count(quick: int, full: int) -> int:
    """Return `full` if HYPOTHESIS_PROFILE is "full", as in .ci/run, and otherwise `quick`."""
    return full if PROFILE_NAME == FULL_PROFILE else quick
