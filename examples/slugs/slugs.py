"""Turns a title into the last part of a URL."""


def slug(title: str) -> str:
    return title.lower()
