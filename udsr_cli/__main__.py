"""`python -m udsr_cli` is the `udsr` command."""

from udsr_cli.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
