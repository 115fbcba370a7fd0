"""Both accounts of harm on the papers' examples, and the dose experiment."""

HARM_TABLES = {
    name: RESULTS / f"harm/{name}.csv"
    for name in ("examples", "investment", "weighting", "weighting_curves", "dose", "dose_sensitivity", "dose_curves")
}
HARM_FIGURES = {
    "dose": "The harm-averse dose falls as harm aversion rises, by as much as the assumed noise allows.",
    "investment": "Aversion to harm ends at a harmless gain; aversion to risk ends at a harmful cancellation.",
    "shift": "Two models with the same outcomes disagree about which action harms.",
    "weighting": "How rare events are weighted decides whether driving fast or slowly is the more harmful.",
    "aggregation": "A plain sum equates one death with a million tiny risks. Weighting or a group penalty parts them.",
}

plan.rule(
    "harm_tables",
    params=config["harm"]["dose"],
    inputs={"examples": package_files("harm/examples/*.yaml")},
    outputs={**HARM_TABLES, "claims": RESULTS / "harm/claims.csv"},
    captions={
        "examples": "Both accounts of harm for each action of each example, with the reasons.",
        "dose": "The dose, its effect and its expected harm at each harm aversion.",
    },
)
plan.rule(
    "harm_figures",
    inputs={name: path for name, path in HARM_TABLES.items() if name != "dose"},
    outputs={
        f"{name}_{kind}": RESULTS / f"figures/harm_{name}.{kind}" for name in HARM_FIGURES for kind in ("png", "pdf")
    },
    captions={f"{name}_png": caption for name, caption in HARM_FIGURES.items()},
)
if config["harm"]["models"]:
    plan.rule(
        "harm_models",
        inputs={"models": [Path(name) for name in config["harm"]["models"]]},
        outputs={"table": RESULTS / "harm/models.csv"},
        captions={"table": "Both accounts of harm for each action of your own models, with the reasons."},
    )
