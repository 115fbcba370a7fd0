# Lookahead counterfactual fairness: the paper's experiments, those beyond it, and the law school study.


def declare_fairness(settings):
    def chosen(*keys):
        return {key: settings[key] for key in keys}

    def tables(*names):
        return {name: RESULTS / f"fairness/{name}.csv" for name in names}

    paper = tables("synthetic", "tradeoff", "representation", "densities", "cf_is_not_lcf")
    beyond = tables("rounds", "groups", "immutable", "wrong_eta", "eta_estimates")
    law = tables("law", "law_parameters") if settings["law"]["enabled"] else {}
    captions = {
        "densities": "One person's future outcome and their twin's. Only LCF makes the two densities coincide.",
        "tradeoff": "What each kind of fairness costs in accuracy.",
        "cf_is_not_lcf": "A score that treats twins alike leaves the gap in their future outcomes as it was.",
        "rounds": "Only the group-slope form, refitted before each round, keeps the gap closed and the spread as it was.",
        "extensions": "The gap left with more groups, immutable features and a wrong η, and η estimated from data.",
    }

    plan.rule(
        "fairness_paper",
        params=chosen("eta", "seed", "splits", "people", "features"),
        outputs=paper,
        captions={"synthetic": "MSE, AFCE and UIR of each predictor in each structural model."},
    )
    plan.rule(
        "fairness_extensions",
        params={"world": chosen("eta", "seed", "features"), **chosen("rounds")},
        outputs=beyond,
    )
    if law:
        captions["law"] = "The law school study: means and standard deviations over the splits."
        students = {"students": RESOURCES / "law_school.csv"}
        plan.rule(
            "fairness_law_data",
            params={key: settings["law"][key] for key in ("source", "sha256")},
            outputs=students,
            download=True,
        )
        plan.rule("fairness_law", params=chosen("eta", "seed", "splits"), inputs=students, outputs=law)
    plan.rule("fairness_claims", inputs=paper | law, outputs=tables("claims"))
    plan.rule(
        "fairness_figures",
        inputs=paper | beyond | law,
        outputs={
            f"{name}_{kind}": RESULTS / f"figures/fairness_{name}.{kind}" for name in captions for kind in ("png", "pdf")
        },
        captions={f"{name}_png": caption for name, caption in captions.items()},
    )


declare_fairness(config["fairness"])
