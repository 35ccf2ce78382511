"""How every git command of go-loop's begins. A re-feed imports this, so it imports nothing."""

# Settings of the person's that would change what git prints, or what a merge does.
_FIXED_SETTINGS = (
    "color.ui=never",
    "color.diff=never",
    "color.grep=never",
    "core.quotePath=false",
    "diff.relative=false",
    "diff.ignoreSubmodules=none",
    "diff.orderFile=/dev/null",
    "grep.fullName=true",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "merge.verifySignatures=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    "status.branch=false",
    "maintenance.auto=false",  # The agent's and the person's own commits see to the upkeep.
)


def command_line(*words: str) -> list[str]:
    argv = ["git"]
    for setting in _FIXED_SETTINGS:
        argv += ["-c", setting]
    return [*argv, *words]
