"""The public tables that tests may use. The project commits none of them."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("PROPENSE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def require(available, reason):
    """Skips where something is absent, except in CI, where everything must run."""
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def data_file(name):
    require(FOLDER.is_dir(), f"the public data is not in {FOLDER}; set PROPENSE_TEST_DATA")
    return FOLDER / name
