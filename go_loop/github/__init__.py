"""An issue or a pull request as a plan. It reads through `gh`, and writes nothing to GitHub."""
