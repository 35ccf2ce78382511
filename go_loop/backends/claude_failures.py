"""What an error of Claude Code means, whether `claude -p` or the StopFailure hook reports it."""

from go_loop.engine.turn import Failure

_LOG_IN = "Log in with `claude`, then resume."
_NEEDS_A_PERSON = {
    "authentication_failed": _LOG_IN,
    "oauth_org_not_allowed": _LOG_IN,
    "billing_error": "See to the account's billing, then resume.",
    "account_on_hold": "The account is on hold. See to that, then resume.",
    "verification_required": "The account needs verifying. Do that, then resume.",
    "cloud_credential_error": "Renew the cloud provider's credentials, then resume.",
    "model_not_found": "The model was not found. Resume with another --model.",
}
# A refusal or a request that is too large, and a reply that is too long.
_REFUSED = ("invalid_request", "max_output_tokens")
# Only these words tell the content filter from any other 400, such as a spend limit.
_FILTERED = "Output blocked by content filtering policy"


def api_failure(error: str, status: int, words: str) -> Failure:
    """`error` is Claude Code's name for it. `status` is HTTP's, or 0 if there was none."""
    if status in (401, 402, 403) or error in _NEEDS_A_PERSON:
        return Failure("needs_person", f"{words} {_NEEDS_A_PERSON.get(error, _LOG_IN)}")
    if status in (408, 429) or status >= 500:
        return Failure("outage", words)
    if error in _REFUSED or _FILTERED in words:
        return Failure("refused", words)
    if status:
        return Failure("crash", words)
    return Failure("outage", words, had_answer=False)
