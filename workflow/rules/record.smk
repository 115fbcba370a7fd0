# What the run as a whole leaves behind. Included last, since the manifest covers every other result.

HEADLINES = {"ranking": "ranking/summary.csv", "harm": "harm/dose.csv", "fairness": "fairness/synthetic.csv"}

plan.rule(
    "metrics",
    inputs={
        **{subject: RESULTS / table for subject, table in HEADLINES.items() if str(RESULTS / table) in plan.maker},
        "claims": [path for path in plan.targets() if Path(path).name == "claims.csv"],
    },
    outputs={"metrics": RESULTS / "metrics.json"},
    mem_mb=200,
)
plan.rule(
    "manifest",
    params={"config": {key: value for key, value in config.items() if key != "results_dir"}},
    inputs={"results": plan.targets()},
    outputs={"manifest": RESULTS / "manifest.json"},
    mem_mb=200,
)
