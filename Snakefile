# Reproduces five papers. docs/architecture.md says how a rule is declared.


include: "workflow/rules/common.smk"


for subject in ("harm", "fairness"):
    if subject in config["run"] and Path(workflow.basedir, f"workflow/rules/{subject}.smk").exists():

        include: f"workflow/rules/{subject}.smk"


for name in ("training", "report"):
    if Path(workflow.basedir, f"workflow/rules/{name}.smk").exists():

        include: f"workflow/rules/{name}.smk"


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
