"""The same as `petid ui`."""

import sys

from petid.cli import main

if __name__ == "__main__":
    main(["ui", *sys.argv[1:]])
