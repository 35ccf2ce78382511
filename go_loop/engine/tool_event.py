"""The event for a tool call. It has its own file so that the PostToolUse hook imports little."""


def tool_used(step: str, name: object, arguments: object, tokens: int = 0) -> dict[str, object]:
    given = arguments if isinstance(arguments, dict) else {}
    detail = next((given[k] for k in ("command", "file_path", "pattern", "url") if k in given), "")
    text = " ".join(f"{name} {detail}"[:160].split())
    return {"kind": "tool", "step": step, "text": text, "tool": name, "tokens": tokens}
