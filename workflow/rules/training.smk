"""Retraining the bundled agents, only on request: `snakemake retrain`, or `snakemake results/agents/pong` for one."""

plan.rule(
    "train",
    each=[{"agent": folder.name} for folder in package_files("agents/bundled/*") if folder.is_dir()],
    params=lambda agent: {"agent": agent},
    outputs={"folder": RESULTS / "agents/{agent}"},
    folders=["folder"],
    minutes=60,
    target=False,
)


rule retrain:
    input:
        plan.outputs("train", "folder"),
