"""Retraining the bundled agents. Only when named: `snakemake train`, or one such as `snakemake results/agents/pong`."""

plan.rule(
    "train",
    each=[{"agent": folder.name} for folder in package_files("agents/bundled/*") if folder.is_dir()],
    params=lambda agent: {"agent": agent},
    outputs={"folder": RESULTS / "agents/{agent}"},
    folders=["folder"],
    minutes=60,
    target=False,
)
