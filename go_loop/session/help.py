"""The text of /go-help."""

import textwrap

from go_loop.options.flags import LOOP_OPTIONS, TARGET_OPTIONS
from go_loop.options.purposes import by_purpose

_COMMANDS = """\
go-loop keeps the agent working until the work is shown to be done.

  /go "task" --completion-promise DONE   repeat until the agent promises DONE
  /go TODO.md                            do each story, with tests and a commit
  /go plans/x/prd.json                   the same, for a plan in JSON or YAML
  /go https://github.com/o/r/issues/12   the same, for an issue or pull request
  /go goal.toml                          work until the goal's criteria all pass
  /go                                    continue a paused run, or start one
  /cancel-go   /go-pause   /go-status    end, pause or show it, even mid-turn
  /go-add TITLE   /go-tell TEXT          add a story, or tell each later turn
  /go-reload                             adopt your edits to the plan
  /go-prd "feature"                      write a spec and its stories (a PRD)
  /go-advise TEXT                        give advice to a blocked or stuck agent
  /go-agent start|list|show|stop ...     manage loops that run on a timer

A story is proven if a test of its change fails on the old code and passes now.
Each story is also reviewed, which costs a model call, and is sent back if a
criterion is unmet. A story that is neither proven nor reviewed is unproven.
At the end, one more call looks for gaps in the whole plan (--final-review).
`go-loop report` shows the test or the line for each criterion.

These are the options of /go."""


def help_text() -> str:
    lines = [_COMMANDS]
    for purpose, options in by_purpose([*TARGET_OPTIONS, *LOOP_OPTIONS]).items():
        lines += ["", f"{purpose.value}:"]
        for option in options:
            usage = f"  {option.opts[0]} {option.metavar or ''}".ljust(30)
            lines += textwrap.wrap(
                option.help or "", width=80, initial_indent=usage, subsequent_indent=" " * 30
            )
    return "\n".join([*lines, "", "In a terminal: go-loop --help"])
