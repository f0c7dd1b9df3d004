"""`python -m drop7kit` is the `drop7kit` command."""

import sys

from drop7kit.workbench.cli import main

sys.exit(main())
