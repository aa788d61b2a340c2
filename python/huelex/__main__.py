"""`python -m huelex`."""

from huelex.cli._main import main

if __name__ == "__main__":
    main()
