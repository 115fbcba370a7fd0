# fetch (1) -> left (+10), fetch and package data (100) -> right (+20), both -> both (132)
import json

numbers = {"fetch": 1, "left": 10, "right": 20}
if Path("numbers.json").exists():
    numbers |= json.loads(Path("numbers.json").read_text())

plan.rule(
    "fetch",
    stage="toy",
    params={"number": numbers["fetch"], "fetch": True},
    outputs={"sum": RESOURCES / "fetched.txt"},
    download=True,
)
plan.rule(
    "side",
    stage="toy",
    each=[{"side": "left"}, {"side": "right"}],
    params=lambda side: {"number": numbers[side]},
    inputs=lambda side: {"terms": [RESOURCES / "fetched.txt", *(package_files("toy.txt") if side == "right" else [])]},
    outputs={"sum": RESULTS / "sides/{side}.txt"},
    threads=2,
)
plan.rule(
    "both",
    stage="toy",
    params={"number": 0},
    inputs={"terms": plan.outputs("side", "sum")},
    outputs={"sum": RESULTS / "sums/both.txt"},
    captions={"sum": "The sum of both sides."},
)
