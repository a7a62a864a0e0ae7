from dataclasses import dataclass

import polars as pl
import pytest

from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from tests.postgresql import Cluster
from tests.server import Server


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="give every server a PostgreSQL database")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgresql"):
        items[:] = [item for item in items if not item.get_closest_marker("sqlite")]


@pytest.fixture(scope="session", autouse=True)
def _database(request):
    if request.config.getoption("postgresql"):
        with Cluster() as Server.postgresql:
            yield
    else:
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests that leave its settings and keys alone. Each names its own models."""
    with Server(tmp_path_factory.mktemp("shared") / "store") as running:
        yield running


@dataclass(frozen=True)
class Trained:
    name: str
    table: pl.DataFrame
    dataset: dict
    result: dict

    def rows(self, count):
        return self.table.head(count).to_dicts()


@pytest.fixture(scope="session")
def shop(server):
    """A multilabel model of the synthetic department store. Tests must not change it."""
    table = synthetic_customers(4000)
    dataset = server.upload(table)
    result = server.train("shop", dataset, DEPARTMENT_COLUMNS, id_column="customer_id", preset="fast")
    return Trained("shop", table, dataset, result)
