"""`python -m hyperpart` is the `hyperpart` command."""

import sys

from hyperpart._cli import main

if __name__ == "__main__":
    sys.exit(main())
