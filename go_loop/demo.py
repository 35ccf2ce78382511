"""The example project in a temporary folder, apart from the person's own settings."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from go_loop.engine.run import Holder
from go_loop.git.operations import create_repository
from go_loop.options.request import Request, from_values
from go_loop.runs.lookup import holder_for
from go_loop.store.home import plugin_root


@contextmanager
def example_project() -> Iterator[tuple[Request, Holder]]:
    examples = plugin_root() / "examples"
    with tempfile.TemporaryDirectory(prefix="go-loop-demo-") as scratch:
        project = Path(scratch, "slugs")
        shutil.copytree(examples / "slugs", project, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(examples / "scripted_agent.py", scratch)
        shutil.copy(examples / "scripted_reviewer.py", scratch)
        os.environ.update(
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
            XDG_CONFIG_HOME=scratch,
            GIT_CONFIG_GLOBAL=os.devnull,
            GO_LOOP_NO_NOTIFY="1",
        )
        os.chdir(project)
        create_repository(project, "go-loop demo", "demo@example.com", "Start the example")
        options = {
            "agent_cmd": "python3 ../scripted_agent.py",
            "review_cmd": "python3 ../scripted_reviewer.py",
            "final_review": "never",  # That script can only try a criterion.
        }
        request = from_values("plans/slugs/prd.json", options, project)
        yield request, holder_for("headless", "", os.getpid())
