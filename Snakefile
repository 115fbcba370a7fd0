# Reproduces five papers. docs/architecture.md says how a rule is declared.


include: "workflow/rules/common.smk"


if "ranking" in config["run"]:

    include: "workflow/rules/agents.smk"
    include: "workflow/rules/ranking.smk"


if "harm" in config["run"]:

    include: "workflow/rules/harm.smk"


if "fairness" in config["run"]:

    include: "workflow/rules/fairness.smk"


include: "workflow/rules/training.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/record.smk"


rule all:
    default_target: True
    input:
        plan.targets(),


include: "workflow/rules/stages.smk"


onsuccess:
    session.confirm()


onerror:
    session.explain_failure()
