"""Nobody in departments.csv got our offers, so about 95% of the uplift's intervals must cover zero.

python -m benchmarks.uplift_coverage --data DIR [--campaigns 200]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.large_table import department_flags
from tests.server import Server, ok

CUTOFF = "2017-12-03"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--campaigns", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "store") as server:
        dataset = server.upload(options.data / "departments.csv")
        targets = department_flags(dataset)
        earlier = {"ignore": ["cutoff", "next_department"], "where": {"cutoff": {"lt": CUTOFF}}}
        server.train("shop", dataset, targets, id_column="household_id", **earlier)
        rows = {"dataset": dataset["id"], "where": {"cutoff": {"eq": CUTOFF}}}
        terms = {"values": dict.fromkeys(targets, 4), "cost": 1, "offers_per_customer": 2, "holdout": 0.2}
        terms["capacity"] = dict.fromkeys(targets, 400)
        covered = 0
        for seed in range(options.campaigns):
            job = server.wait(server.submit("shop/campaigns", seed=seed, **rows, **terms))
            interval = ok(server.http.post(f"/v1/jobs/{job['id']}/outcomes", json=rows))["interval"]
            covered += interval["low"] <= 0 <= interval["high"]
        print(f"{covered} of {options.campaigns} intervals cover zero.")


if __name__ == "__main__":
    main()
