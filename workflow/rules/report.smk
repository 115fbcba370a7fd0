# From the result tables to what people read: the league, the ranking figures, the replays and the HTML report.

from elsewise.report import ranking_plan


def ranking_files(*names):
    return {name: RESULTS / f"ranking/{name}.csv" for name in names}


def task_files(name):
    return [RESULTS / "ranking" / task / name for task in config["tasks"]]


def declare_replays(tasks):
    grids = ranking_plan.grid_tasks(tasks)
    replays = {"replays": RESULTS / "ranking/{task}/replays.json"}
    layout = {"layout": RESULTS / "ranking/{task}/layout.csv"}
    for name, on_grid in (("replays", False), ("grid_replays", True)):
        plan.rule(
            name,
            stage="replays",
            each=[{"task": task} for task in tasks if (task in grids) == on_grid],
            params=lambda task: task_job(task)["params"] | {"seed": tasks[task]["seed"]},
            inputs=lambda task: {
                **task_job(task)["inputs"],
                **{table: RESULTS / "ranking" / task / f"{table}.csv" for table in ("states", "curves")},
            },
            outputs=replays | layout if on_grid else replays,
            mem_mb=TASK_NEEDS["mem_mb"],
        )
    return {f"layout_{task}": RESULTS / "ranking" / task / "layout.csv" for task in grids}


def declare_ranking_figures(tasks, layouts):
    figures = ranking_plan.figures_for(tasks)
    tables = ranking_files("league", "median_curves", "agreement")
    tables |= ranking_files(*(table for kind, table in ranking_plan.OWN_TABLES.items() if kind in figures))
    cartpoles = figures.get("cartpole", {}).get("tasks", [])
    plan.rule(
        "ranking_league",
        params={"tasks": list(tasks), "cartpoles": cartpoles},
        inputs={
            **ranking_files("tasks", "summary", "curves", "budgets", "budget_curves"),
            "states": task_files("states.csv"),
            "cartpoles": [task_job(task)["inputs"]["task"] for task in cartpoles],
        },
        outputs=tables | ranking_files("claims"),
        captions={
            "league": "What each method needs to keep 90% of the return, as medians over the repeats.",
            "claims": "The two ranking papers' claims, and whether they reproduced.",
        },
    )
    plan.rule(
        "ranking_figures",
        params={"figures": figures},
        inputs=tables | layouts | ranking_files("tasks"),
        outputs={
            f"{name}_{kind}": RESULTS / f"figures/ranking_{name}.{kind}" for name in figures for kind in ("png", "pdf")
        },
        captions={f"{name}_png": ranking_plan.CAPTIONS[figure["kind"]] for name, figure in figures.items()},
    )


def declare_report(subjects):
    headlines = {"ranking": ["league"], "harm": ["dose"], "fairness": ["synthetic", "law"]}
    inputs = {"assets": package_files("report/assets/*"), "claims": [RESULTS / name / "claims.csv" for name in subjects]}
    sections = []
    for subject in subjects:
        paths = {name: RESULTS / subject / f"{name}.csv" for name in headlines[subject]}
        tables = {name: path for name, path in paths.items() if str(path) in plan.maker}
        figures = plan.rules[f"{subject}_figures"]
        inputs |= tables | {f"{subject} figures": [figures.outputs[name] for name in figures.captions]}
        sections.append({"name": subject, "tables": list(tables), "captions": list(figures.captions.values())})
    if "ranking" in subjects:
        inputs |= ranking_files("tasks", "curves")
        inputs |= {"states": task_files("states.csv"), "replays": task_files("replays.json")}
    names = ["verdicts", *(name for section in sections for name in section["tables"])]
    plan.rule(
        "report",
        params={"subjects": sections, "tasks": list(config["tasks"])},
        inputs=inputs,
        outputs={
            **{f"{name}_{kind}": RESULTS / f"tables/{name}.{kind}" for name in names for kind in ("csv", "md", "tex")},
            "page": RESULTS / "report.html",
        },
        captions={"verdicts_csv": "Every paper's claims, and whether they reproduced."},
    )


if "ranking" in config["run"]:
    declare_ranking_figures(config["tasks"], declare_replays(config["tasks"]))
if config["run"]:
    declare_report(config["run"])
