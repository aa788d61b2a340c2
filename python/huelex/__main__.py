"""`python -m huelex`."""

from huelex.cli import main

if __name__ == "__main__":
    main()
