"""The text of /go-help."""

from go_loop.options.flags import LOOP_OPTIONS, TARGET_OPTIONS

_COMMANDS = """\
go-loop keeps the agent working until the work is shown to be done.

  /go "task" --completion-promise DONE   repeat until the agent promises DONE
  /go TODO.md                            do each item (story), with tests and a commit
  /go plans/x/prd.json                   the same, for a plan in JSON or YAML
  /go goal.toml                          work until the goal's criteria all pass
  /go                                    continue a paused run, or choose what to do
  /cancel-go   /go-pause   /go-status    end, pause or show the loop, even mid-turn
  /go-prd "feature"                      write a spec and a PRD (stories in JSON)
  /go-advise TEXT                        give advice to a blocked or stuck agent
  /go-agent start|list|show|stop ...     manage loops that run on a timer

A story is proven if its test fails on the old code and passes now, reviewed if
a reviewer finds its criteria met, and otherwise unproven.

Options of /go:"""


def help_text() -> str:
    options = (*TARGET_OPTIONS, *LOOP_OPTIONS)
    lines = [f"  {o.opts[0] + ' ' + (o.metavar or ''):<28}{o.help}" for o in options]
    return "\n".join([_COMMANDS, *lines, "", "In a terminal: go-loop --help"])
