"""The petid command, run from a checkout."""

from petid.cli import main

if __name__ == "__main__":
    main()
