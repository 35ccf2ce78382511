"""Reading source: its comments, its inline tests, and what its tests use."""

import pytest

from go_loop.testing.languages.comments import without_comments
from go_loop.testing.languages.edits import Edit
from go_loop.testing.languages.inline_tests import splice_inline_tests, split_inline_tests
from go_loop.testing.languages.new_code import uses_new_code


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("a.py", "# a\nx = 'é'  # b\n\ny = '#'\n", "x = 'é'\ny = '#'"),
        ("a.py", "\ufeff# a\r\nx = 1\r\n", "x = 1"),
        ("a.py", 'x = """\n# a \n\n"""  # b', 'x = """\n# a \n\n"""'),
        ("a.py", 'x = f"""\n# {a}\n\n"""', 'x = f"""\n# {a}\n\n"""'),
        ("a.py", "def f(:  # a\n  ) print 1 # b", "def f(:\n  ) print 1"),
        ("a.py", '# a\nx = """\n# never closed', 'x = """\n# never closed'),
        ("a.js", "// a\nx = 'é' /* b\n */\n\ny = /[/*]/ // c", "x = 'é'\ny = /[/*]/"),
        ("a.js", "x = `\n// a\n\n`", "x = `\n// a\n\n`"),
        ("a.js", "x = '\udce9' // a", "x = '\udce9'"),
        ("a.jsx", "x = <a>http://a</a>", "x = <a>http://a</a>"),
        ("a.ts", "function ( { // a\n", "function ( {"),
        ("a.go", "//go:build a\n\n// b\npackage a", "//go:build a\npackage a"),
        ("a.rs", "/// a\nfn f<'a>() {} // b\n/* /* c */ */", "fn f<'a>() {}"),
        ("a.rs", 'const A: &str = r#"\n// a\n"#;', 'const A: &str = r#"\n// a\n"#;'),
        ("a.sh", "#!/bin/sh\n# it's\n\necho $#\n", "#!/bin/sh\necho $#"),
        ("a.sh", "cat <<END\n# a\nEND", "cat <<END\n# a\nEND"),
        ("a.sh", "echo '\n# a\n'", "echo '\n# a\n'"),
        ("a.md", "# a\n\n// b\n", "# a\n\n// b\n"),
    ],
)
def test_without_comments(path, text, code):
    assert without_comments(path, text) == code


@pytest.mark.parametrize(
    "tests",
    [
        "#[cfg(test)]\nmod tests {\n    fn a() {}\n}",
        '#[cfg(test)] mod tests { const A: &str = "\n}\n"; }',
        "#[allow(unused)]\n#[cfg(all(test, unix))]\n// why\npub(crate) mod tests {}",
        "#[cfg(test)]\nmod tests;",
    ],
)
def test_a_test_module_is_split_from_the_source_around_it(tests):
    parts = split_inline_tests("a.rs", f"fn é() {{}}\n{tests}\nfn b() {{}}")
    assert parts == ("fn é() {}\n\nfn b() {}", tests)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.rs", "#[cfg(not(test))]\nmod a {}"),
        ("a.rs", "#[cfg(any(test, unix))]\nmod a {}"),
        ("a.rs", "#[cfg(all(not(test), unix))]\nmod a {}"),
        ("a.rs", "#[cfg(test)]\nuse a::b;\nmod a {}"),
        ("a.rs", 'const A: &str = "\n#[cfg(test)]\nmod a {\n}";'),
        ("a.md", "#[cfg(test)]\nmod a {}"),
    ],
)
def test_what_only_looks_like_a_test_module_is_source(path, text):
    assert split_inline_tests(path, text) == (text, "")


def test_the_old_source_gets_the_new_tests_and_declares_the_new_modules():
    old_tests = "#[cfg(test)] mod old {}"
    new_tests = "#[cfg(test)] mod new {}"
    edits = {
        "src/lib.rs": Edit(f"mod a;{old_tests}", f"mod a; pub mod b; fn f() {{}} {new_tests}"),
        "src/b.rs": Edit("", "fn g() {}"),
        "src/bin/tool.rs": Edit("", "fn main() {}"),
        "a.py": Edit("a", "b"),
    }
    assert splice_inline_tests(edits) == {
        "src/lib.rs": f"mod a;\npub mod b;\n{new_tests}\n",
        "src/b.rs": "\n\n",
    }


GO = "package m\nfunc TestA(t *testing.T) {\n%s {\nt.Fatal()\n}\n}"
NO_TWO = "undefined: two\nFAIL m [build failed]"
NO_IS_EQUAL = "undefined: isEqual\nFAIL m [build failed]"
NO_KEYWORD = "TypeError: one() got an unexpected keyword argument 'two'"


@pytest.mark.parametrize(
    ("kind", "test", "log", "counts"),
    [
        ("py", "from calc import (\n one,\n two,\n)\nassert two() == 2", "", True),
        ("py", "from calc import (\n one,\n two,\n)\nassert one() == 1", "", False),
        ("py", "from calc import one, \\\n two\nassert one() == 1", "", False),
        ("py", "from calc import two as pair\nassert pair() == 2", "", True),
        ("py", "from calc import two; self.assertEqual(\n two(),\n 2)", "", True),
        ("py", "from calc import two\nassert callable(two)", "", False),
        ("py", "from calc import two\nassert two is not None", "", False),
        ("py", "from calc import two\nself.assertTrue(\n two\n)", "", False),
        ("py", "from calc import two\ntwo()\nassert 1 + 1 == 2", "", False),
        ("py", "import os\nfrom calc import two\nassert os.sep == '/'", "", False),
        ("py", 'from calc import two\n"""\ntwo()\n"""\nassert one() == 1  # two()', "", False),
        ("js", "import it2 from './new-file'\nexpect(it2(1)).toBe(2)", "", True),
        ("js", "import {\n two } from './calc'\nit('two', () => expect(1).toBe(1))", "", False),
        ("js", "import { two } from './calc'\nit(`two`, () => expect(one()).toBe(1))", "", False),
        ("js", "import { two } from './calc'\nexpect(`${two()}`).toBe(wanted)", "", True),
        ("js", "import { two } from './calc'\nexpect(two).toBeDefined()", "", False),
        ("js", "const { two: pair } = require('./calc')\nassert.equal(pair(), 2)", "", True),
        ("js", "const { two } = require('./calc')\nassert.equal(one(), 1)", "", False),
        ("rs", "use a::two;\nfn a() { assert_eq!(one(), 1); }", "error[E0432]: two", False),
        ("rs", "use a::two;\nfn a() { assert_eq!(two(), 2); }", "error[E0432]: two", True),
        ("go", GO % "if two() != 2", NO_TWO, True),
        ("go", GO % "var _ = two\nif one() != 1", NO_TWO, False),
        ("go", GO % "if !isEqual(1, 1)", NO_IS_EQUAL, True),
        ("js", "import { toSlug } from './new-file'\nexpect(toSlug(1)).toBe(2)", "", True),
        ("js", "import { toSlug } from './new-file'\ntoSlug(1)\nexpect(1).toEqual(1)", "", False),
        ("js", "import { toSlug } from './new-file'\ntoSlug(1)\nassert.equal(1, 1)", "", False),
        ("py", "from calc import one\nGOT = one(two=2)\nassert GOT == 2", NO_KEYWORD, True),
        ("py", "from calc import one\nGOT = one(two=2)\nassert True", NO_KEYWORD, False),
    ],
)
def test_using_a_new_name_and_only_importing_it(kind, test, log, counts):
    one = "def one(): return 1\n"
    source = {
        "calc.py": Edit(one, f"import os\n{one}def two(): return 2\n"),
        "new-file.js": Edit("", "export default 1"),
        "new.go": Edit("", "package m\nfunc isEqual(x, y int) bool { return x == y }\n"),
    }
    tests = {f"a_test.{kind}": Edit("", test)}
    assert uses_new_code(tests, source, {"new-file.js", "new.go"}, log) == counts
