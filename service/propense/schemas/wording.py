"""Users' names and values in messages."""

import difflib
from collections.abc import Collection, Iterable


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Iterable[object], most: int = 8) -> str:
    words = [quoted(item) if isinstance(item, str) else str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def closest(name: str, names: Iterable[str]) -> str | None:
    """Names that start with a space are the service's own, and are never suggested."""
    by_lower_case = {known.lower()[:200]: known for known in names if not known.startswith(" ")}
    close = difflib.get_close_matches(name.lower()[:200], by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def hint(name: str, names: Collection[str], plural: str = "columns") -> str:
    """A sentence to follow "there is no such name"."""
    close = closest(name, names)
    return f"Did you mean {quoted(close)}?" if close else f"The {plural} are {listed(names, 20)}."
