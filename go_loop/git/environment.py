"""The variables by which git passes its own repository on to an alias, a hook or `rebase -x`."""

import os

# What `git rev-parse --local-env-vars` lists, without the person's `-c` settings. Asking git for
# the list would cost every hook a process.
_OF_ONE_REPOSITORY = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CONFIG"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE"),
    *("GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX"),
)
# These would hide refs, forbid changing them, or change what our paths match.
_OF_ONE_COMMAND = (
    *("GIT_NAMESPACE", "GIT_QUARANTINE_PATH", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS"),
    *("GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)


def forget_callers_repository() -> None:
    """From now on, git finds its repository from the folder that it runs in.

    That also holds for agents and checks. We stay in the folder where git started us, and do not
    go back to GIT_PREFIX, since an alias or a hook is written for the top of the tree.
    """
    for name in (*_OF_ONE_REPOSITORY, *_OF_ONE_COMMAND):
        os.environ.pop(name, None)
