"""`python -m petid`, which is how torchrun starts an installed petid."""

from petid.cli import main

if __name__ == "__main__":
    main()
