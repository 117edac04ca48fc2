"""Says so when an error is about the background."""

import contextlib
import re
from collections.abc import Iterator

# In quotes, X is the name of a user's column.
_ARGUMENT = re.compile(r"""(?<![\w'"])X(?![\w'"])""")


@contextlib.contextmanager
def reading_background() -> Iterator[None]:
    """Encloses checks that were written for predictions, and so call their input X."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        message, replaced = _ARGUMENT.subn("background", str(error))
        raise kind(message if replaced else f"in the background: {message}") from None
