"""The only place that knows git's words."""

import os

# Otherwise GitPython cannot even be imported without git on PATH, and a task needs no git.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
