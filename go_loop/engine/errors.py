"""The exceptions by which an operation stops early."""


class Refusal(Exception):
    """Bad input or a state that forbids the request. The text names the cause and the fix."""


class ForThePerson(Refusal):
    """Its text quotes a stranger, so a model that ran the command gets other words."""

    def __init__(self, text: str, for_a_model: str) -> None:
        super().__init__(text)
        self.for_a_model = for_a_model


class Interrupted(Exception):
    """The run ended, was taken over or ran out of time while we were waiting on something."""


class NothingToDo(Refusal):
    """All the work is done already, which is no error."""
