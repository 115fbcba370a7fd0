"""`elsewise evaluate`."""

import argparse
import json
import sys
from contextlib import redirect_stdout

from elsewise.cli.agent_arguments import add_agent_arguments, loaded_agent, shared_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_agent_arguments(parser)
    parser.add_argument("--episodes", metavar="N", type=int, default=20, help="default: 20")
    parser.add_argument("--json", action="store_true", help="print JSON alone")


def run(arguments: argparse.Namespace) -> None:
    from elsewise.api import evaluate

    with redirect_stdout(sys.stderr):  # environments and users' code may print
        scores = evaluate(loaded_agent(arguments), progress=True, **shared_options(arguments))
    if arguments.json:
        print(json.dumps(scores))
    else:
        print(
            f"Mean return over {scores['episodes']} episodes of {scores['env']}\n"
            f"  policy   {scores['mean_return']:.6g} (standard deviation {scores['sd_return']:.3g})\n"
            f"  default  {scores['default_mean_return']:.6g}"
        )
