"""Rust keeps tests inside its source files. This takes them out, and splices them in."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from go_loop.testing.languages.edits import Edit, module_name
from go_loop.testing.languages.grammars import Parsed
from go_loop.testing.languages.syntax import children


class Parts(NamedTuple):
    source: str
    tests: str


class _Module(NamedTuple):
    name: str
    start: int  # in bytes, with its attributes
    end: int
    is_for_tests: bool
    has_own_file: bool


def split_inline_tests(path: str, text: str) -> Parts:
    """The file without its test modules, and those modules. Other languages have none."""
    if not path.endswith(".rs"):
        return Parts(text, "")
    parsed = Parsed(path, text)
    source = []
    tests = []
    position = 0
    for module in _modules(parsed):
        if module.is_for_tests:
            source.append(parsed.between(position, module.start))
            tests.append(parsed.between(module.start, module.end))
            position = module.end
    source.append(parsed.between(position))
    return Parts("".join(source), "\n".join(tests))


def splice_inline_tests(edits: Mapping[str, Edit]) -> dict[str, str]:
    """The texts that give the old source the new tests, by path.

    `edits` has the changed source files that still exist. A file that needs no such text is left
    out. The tests of a new module compile only if the old code declares it, so it does.
    """
    rust = {path: edit for path, edit in edits.items() if path.endswith(".rs")}
    needed = {"lib"}
    for path, edit in rust.items():
        needed.update(_declarations(path, edit.after))
    spliced = {}
    for path, edit in rust.items():
        old_source = split_inline_tests(path, edit.before).source
        new = split_inline_tests(path, edit.after)
        if edit.before or new.tests or module_name(path) in needed:
            declared = _declarations(path, new.source)
            known = {module.name for module in _modules(Parsed(path, old_source))}
            added = [text for name, text in declared.items() if name not in known]
            spliced[path] = "\n".join([old_source, *added, new.tests, ""])
    return spliced


def _declarations(path: str, text: str) -> dict[str, str]:
    """Each `mod name;` with its attributes, by that name."""
    parsed = Parsed(path, text)
    modules = [module for module in _modules(parsed) if module.has_own_file]
    return {module.name: parsed.between(module.start, module.end) for module in modules}


def _modules(parsed: Parsed) -> Iterator[_Module]:
    """Those at the top level of the file."""
    attributes: list[Node] = []
    for item in children(parsed.root):
        if item.type == "attribute_item":
            attributes.append(item)
            continue
        name = item.child_by_field_name("name")
        if item.type == "mod_item" and name:
            first = attributes[0] if attributes else item
            yield _Module(
                parsed.text_of(name),
                first.start_byte,
                item.end_byte,
                is_for_tests=any(_is_only_for_tests(parsed, each) for each in attributes),
                has_own_file=item.child_by_field_name("body") is None,
            )
        attributes = []


def _is_only_for_tests(parsed: Parsed, attribute_item: Node) -> bool:
    """`#[cfg(test)]` or `#[cfg(all(test, …))]`, but not `any(test, …)` or `not(test)`."""
    for attribute in children(attribute_item):
        parts = children(attribute)
        if len(parts) != 2 or parsed.text_of(parts[0]) != "cfg":
            continue
        conditions = children(parts[1])
        if len(conditions) == 2 and parsed.text_of(conditions[0]) == "all":
            conditions = children(conditions[1])
        return any(parsed.text_of(condition) == "test" for condition in conditions)
    return False
