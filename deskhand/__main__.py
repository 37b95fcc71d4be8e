"""Starts the command line with the application's folder on the path, as `streamlit run` would."""

import sys
from pathlib import Path


def main() -> int:
    package = Path(__file__).resolve().parent
    # The wheel carries the application inside this package; a checkout has it one level up.
    sys.path.insert(0, str(package if (package / "cli.py").exists() else package.parent))
    import cli

    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
