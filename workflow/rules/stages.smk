# Each declared rule becomes a Snakemake rule whose jobs run one stage and write its receipt.

for declared in session.directives():

    rule:
        name:
            declared.rule.name
        input:
            declared.input,
        output:
            **declared.output(),
        log:
            declared.log,
        wildcard_constraints:
            **declared.constraints,
        params:
            python=sys.executable,
            order=declared.order_file,
            why=declared.why,
        threads: declared.per_job(declared.rule.threads)
        resources:
            mem_mb=declared.per_job(declared.rule.mem_mb),
            runtime=declared.per_job(declared.rule.minutes),
        priority: declared.per_job(declared.rule.minutes)  # long jobs first, so that none runs alone at the end
        message:
            "{params.why}"
        shell:
            "{params.python:q} -m elsewise.runner {params.order:q} {threads} > {log:q} 2>&1"

    if declared.rule.wildcards:  # Snakemake takes no rule with wildcards as a target

        rule:
            name:
                f"all_{declared.rule.name}"
            input:
                [path for order in declared.rule.orders.values() for path in order.outputs.values()],
