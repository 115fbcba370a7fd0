import sys

from elsewise.cli import main

sys.exit(main())
