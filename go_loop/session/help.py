"""The text of /go-help."""

from go_loop.plans.options import LOOP_OPTIONS, TARGET_OPTIONS

_COMMANDS = """\
go-loop keeps the agent working until the work is shown to be done.

  /go "task" --completion-promise DONE   repeat the task until the promise appears
  /go TODO.md                            story by story, on passing tests and a commit
  /go plans/x/prd.json                   the same, for a plan in JSON or YAML
  /go goal.toml                          until every success criterion holds
  /go                                    continue a paused run, or choose what to do
  /cancel-go   /go-pause   /go-status    the first two work in the middle of a loop
  /go-prd "feature"                      write a spec and a PRD
  /go-advise TEXT                        answer this loop's open case
  /go-agent start|list|show|stop ...     background agents

Options of /go:"""


def help_text() -> str:
    options = (*TARGET_OPTIONS, *LOOP_OPTIONS)
    lines = [f"  {o.opts[0] + ' ' + (o.metavar or ''):<28}{o.help}" for o in options]
    return "\n".join([_COMMANDS, *lines, "", "In a terminal: go-loop --help"])
