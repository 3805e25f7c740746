"""`python -m hiveplay` is the `hiveplay` command."""

import sys

from hiveplay.shell.cli import main

if __name__ == "__main__":
    sys.exit(main())
