from support.browser import browser  # noqa: F401
from support.review import review, visit  # noqa: F401
