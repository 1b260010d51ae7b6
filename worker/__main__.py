"""The worker's command line, which `qreuse worker` and `qreuse serve` start."""

import argparse
import sys

from service.runtime import children


def main() -> None:
    parser = argparse.ArgumentParser(prog="qreuse worker")
    parser.add_argument("--slots", type=int, required=True)
    parser.add_argument("--until-eof", action="store_true", help="leave when stdin closes")
    arguments = parser.parse_args()
    # First, so that its imports and ours run side by side.
    children.start_server("worker.preload")
    from worker.process import work

    sys.exit(work(arguments.slots, until_eof=arguments.until_eof))


if __name__ == "__main__":
    main()
