"""Long runs of the fault tests.

python -m tests.operations.soak [--rounds 200] [--minutes 5] [--seed 1] [--postgresql]
"""

import argparse
import contextlib
import tempfile
from pathlib import Path

from tests.operations.chaos import VICTIMS, Chaos
from tests.operations.mixed_load import mixed_load
from tests.postgresql import Cluster
from tests.server import Server


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200, help="of kill -9")
    parser.add_argument("--minutes", type=float, default=5, help="of mixed load")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if options.postgresql:
            Server.postgresql = stack.enter_context(Cluster())
        with Server(folder / "killed", lease_seconds=2) as server:
            chaos = Chaos(server, options.seed)
            for number in range(options.rounds):
                chaos.round(victim := chaos.random.choice(VICTIMS))
                print(f"Round {number + 1}: killed {victim}", flush=True)
            jobs = chaos.check()
            print(
                f"{len(jobs)} jobs succeeded, {sum(job['attempt'] > 1 for job in jobs)} on a later attempt."
            )
        if options.minutes:
            with Server(folder / "loaded", workers=2, http_workers=2) as server:
                print(f"Without an error: {dict(mixed_load(server, 60 * options.minutes))}")


if __name__ == "__main__":
    main()
