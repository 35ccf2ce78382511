"""The CLI, as `python -m go_loop` or by this file's path from a folder that is not installed."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from go_loop.cli.main import main

    main()
