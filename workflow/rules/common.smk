# The names that every rule file uses: config, plan, RESULTS, RESOURCES, package_files and plain_errors.

import sys
from pathlib import Path

sys.path.insert(0, str(Path(workflow.basedir, "workflow")))  # a checkout runs its own code, whichever is installed

from elsewise.runner.plan import package_files
from elsewise.runner.session import Session, plain_errors

session = Session(workflow)
config.clear()
config.update(session.config)
plan = session.plan
RESULTS = session.results
RESOURCES = Path("resources")
