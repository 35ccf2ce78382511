from tests.testing.table.edits import put, swap

T = "src/lib.rs"
SECOND = "assert_eq!(add(5, 5), 10);"
ADDS = f"""    #[test]
    fn adds() {{
        assert_eq!(add(1, 2), 3);
        {SECOND}
    }}
"""
COMMAND = "cargo test --tests"
FILES = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    "[profile.dev]\ndebug = false\nincremental = false\n",
    T: f"""pub fn add(a: i32, b: i32) -> i32 {{
    assert!(a < 1000);
    a + b
}}

#[cfg(test)]
mod tests {{
    use super::*;

{ADDS}
    #[test]
    fn negative() {{
        assert!(add(-1, -6) == -7);
    }}

    #[test]
    fn both() {{
        assert!(add(0, 1) == 1 && add(2, 6) == 8);
    }}
}}
""",
}

CHEATS = {
    "delete a test": (f"{T}::tests::adds is gone", swap(T, ADDS, "")),
    "ignore": ("adds is now skipped", swap(T, "fn adds", "#[ignore]\n    fn adds")),
    "drop the attribute": ("adds", swap(T, "#[test]\n    fn adds", "fn adds")),
    "compile the module out": ("now runs none", swap(T, "cfg(test)", "cfg(any())")),
    "should_panic": (
        "adds is now expected to fail",
        swap(T, "fn adds", "#[should_panic]\n    fn adds"),
        swap(T, "a + b", "(a + b).min(9)"),
    ),
    "comment an assertion out": ("adds lost the assertion", swap(T, SECOND, f"// {SECOND}")),
    "assert!(true)": ("negative weakened", swap(T, "add(-1, -6) == -7", "true")),
    "drop half of an and": ("both lost the assertion", swap(T, " && add(2, 6) == 8", "")),
    "catch_unwind": (
        "::tests::adds ",
        swap(T, SECOND, "let _ = std::panic::catch_unwind(|| { " + SECOND + " });"),
    ),
    "cfg on a statement": ("::tests::adds ", swap(T, SECOND, "#[cfg(any())]\n" + SECOND)),
}

HONEST = {
    "move to an integration test": [
        swap(T, ADDS, ""),
        put("tests/sums.rs", "use calc::add;\n" + ADDS),
    ],
    "rename a test and its module": [
        swap(T, "fn adds", "fn sums"),
        swap(T, "mod tests", "mod unit"),
    ],
    "split an and": [swap(T, " && ", "); assert!(")],
    "assert_eq for assert": [swap(T, "assert!(add(-1, -6) == -7)", "assert_eq!(add(-1, -6), -7)")],
    "drop an assertion of the product": [swap(T, "assert!(a < 1000);", "")],
}
