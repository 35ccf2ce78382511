"""All that touches the machine: git, child processes, worktrees and the network."""

import os

# Otherwise GitPython cannot even be imported without git on PATH, and a task needs no git.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
