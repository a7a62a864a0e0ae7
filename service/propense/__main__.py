"""`python -m propense` is the `propense` command."""

from propense.cli.main import main

if __name__ == "__main__":
    main()
