"""The Python client against a real server."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from propense import Client
from propense.client import JobFailedError, PredictionWarning, UnreachableError
from propense.errors import InvalidInputError, NotFoundError
from tests.server import Server, free_port, new_name


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def test_importing_it_loads_no_server_code():
    code = "import sys; from propense import Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not loaded & {"fastapi", "sqlalchemy", "dbos", "numpy", "polars", "propense.features"}


@pytest.mark.parametrize("rows", [3, 1000])
def test_records_files_and_frames_get_the_same_scores(client, shop, tmp_path, rows):
    table = shop.table.head(rows)
    table.write_csv(tmp_path / "rows.csv")
    indexed = table.to_pandas().set_index(pd.RangeIndex(rows) + 50)
    expected = [each.scores["buy_toys"] for each in client.predict("shop", table.to_dicts()).predictions]
    from_file = [
        each.scores["buy_toys"] for each in client.predict("shop", tmp_path / "rows.csv").predictions
    ]
    from_pandas = client.predict("shop", indexed)

    for scores in (from_file, client.predict("shop", table)["score:buy_toys"], from_pandas["score:buy_toys"]):
        np.testing.assert_allclose(scores, expected, atol=1e-5)
    assert from_pandas["customer_id"].equals(indexed["customer_id"])


def test_a_frame_past_the_servers_limit_goes_in_parts_and_errors_keep_their_row(client, shop, tmp_path):
    client.export_model("shop", tmp_path / "shop.json")
    frame = shop.table.head(1000).to_pandas()
    with Server(tmp_path / "store", workers=0, max_predict_rows=300) as small, Client(small.url) as other:
        other.import_model("shop", tmp_path / "shop.json")
        pd.testing.assert_frame_equal(other.predict("shop", frame), client.predict("shop", frame), atol=1e-5)
        frame.loc[900, "average_balance"] = np.inf
        with pytest.raises(InvalidInputError, match="Row 900, column 'average_balance'"):
            other.predict("shop", frame)


def test_a_frame_trains_with_its_own_types(client):
    codes = pd.Categorical(np.arange(300) % 3 * 10)
    frame = pd.DataFrame(
        {"code": codes, "day": pd.date_range("2024-01-01", periods=300), "y": codes.codes * 2.5}
    )
    job = client.train(name := new_name(), frame, "y", preset="fast")
    scored = client.score(name, frame.drop(columns="y")).to_pandas()

    assert [column.type for column in client.model(name).columns] == ["category", "date"]
    assert job.result.promoted and np.abs(scored["score:y"] - frame["y"]).max() < 0.5


def test_errors_and_warnings_carry_the_servers_message(client, shop):
    with pytest.raises(NotFoundError, match="nothing"):
        client.predict("nothing", [{}])
    with pytest.raises(JobFailedError, match="diverged"):
        wild = {"optimizer": "backprop", "learning_rate": 1e5}
        client.train(new_name(), shop.dataset["id"], "average_balance", training=wild)
    with pytest.warns(PredictionWarning, match="Mars"):
        client.predict("shop", shop.table.head(2).to_pandas().assign(region="Mars"))
    with pytest.raises(UnreachableError, match="propense serve"):
        Client(f"127.0.0.1:{free_port()}").models()
