# Receipts decide what is due (docs/reruns.md). They speak to Snakemake through dates, so its other triggers are off.
rerun-triggers: [mtime]
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
cores: all
quiet: [host, reason]  # each job gives its own reason
