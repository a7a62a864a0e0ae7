"""Column and output names given as patterns, such as `buy_*`."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from propense.errors import InvalidInputError
from propense.schemas.wording import hint, quoted


def expand(patterns: str | Iterable[str], names: Sequence[str], kind: str = "column") -> list[str]:
    """A name means itself, even with a `*` in it. Only `*` and `?` are special, so `size [m]*` works."""
    known, found = set(names), []
    for pattern in [patterns] if isinstance(patterns, str) else map(str, patterns):
        if pattern.strip() in known:
            found.append(pattern.strip())
        elif matches := [name for name in names if fnmatchcase(name, pattern.replace("[", "[[]"))]:
            found += matches
        else:
            raise InvalidInputError(
                f"No {kind} matches {quoted(pattern)}. {hint(pattern, names, f'{kind}s')}"
            )
    return list(dict.fromkeys(found))
