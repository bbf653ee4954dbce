"""`python -m weaklink` is the `weaklink` command."""

from weaklink.cli import main

if __name__ == "__main__":
    main()
