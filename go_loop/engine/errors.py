"""The exceptions by which an operation stops early."""


class Refusal(Exception):
    """Bad input or a state that forbids the request. The text names the cause and the fix."""


class Interrupted(Exception):
    """The run ended, was taken over or ran out of time while we were waiting on something."""


class NothingToDo(Refusal):
    """All the work is done already, which is no error."""
