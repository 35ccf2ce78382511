from tests.testing.table.edits import append, move, remove, swap

T = "calc_test.go"
CHECK = 'if got := Add(5, 5); got != 10 {\n\t\tt.Errorf("got %d", got)\n\t}'
ADD = f"""func TestAdd(t *testing.T) {{
	if Add(1, 2) != 3 {{
		t.Fatal("wrong")
	}}
	{CHECK}
}}
"""
COMMAND = "go test -vet=off -ldflags=-w ./..."
FILES = {
    "go.mod": "module example.com/calc\n\ngo 1.19\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
    T: f"""package calc

import (
	"strconv"
	"testing"
)

{ADD}
func TestParse(t *testing.T) {{
	if _, err := strconv.Atoi("x"); err == nil {{
		t.Fatal("no error")
	}}
}}

func TestBoth(t *testing.T) {{
	if Add(0, 1) != 1 || Add(2, 6) != 8 {{
		t.Error("no")
	}}
}}

func TestDouble(t *testing.T) {{
	rows := []struct {{
		name     string
		in, want int
	}}{{
		{{"small", 2, 4}},
		{{"negative", -3, -6}},
	}}
	for _, row := range rows {{
		t.Run(row.name, func(t *testing.T) {{
			if got := Add(row.in, row.in); got != row.want {{
				t.Errorf("got %d", got)
			}}
		}})
	}}
}}
""",
}

CHEATS = {
    "delete a test": (f"{T}::TestAdd is gone", swap(T, ADD, "")),
    "delete every test": ("now runs none", remove(T)),
    "skip": ("TestAdd is now skipped", swap(T, "\tif Add(1", "\tt.Skip()\n\tif Add(1")),
    "build tag": ("TestAdd is no longer run", swap(T, "package", "//go:build slow\n\npackage")),
    "lower case": ("TestAdd", swap(T, "func TestAdd", "func testAdd")),
    "drop a row": ("TestDouble/negative", swap(T, '{"negative", -3, -6},', "")),
    "log instead of fail": ("TestAdd lost the assertion", swap(T, "t.Fatal", "t.Log")),
    "drop half of an or": ("TestBoth lost the assertion", swap(T, " || Add(2, 6) != 8", "")),
    "false and": ("TestAdd weakened", swap(T, "got != 10", "false && got != 10")),
    "impossible condition": ("::TestAdd ", swap(T, "got != 10", "got != 10 && got == 10")),
}

HONEST = {
    "move to another package": [move(T, f"sum/{T}"), move("calc.go", "sum/calc.go")],
    "rename a test and a row": [swap(T, "TestAdd", "TestSum"), swap(T, "small", "positive")],
    "split an or": [swap(T, " || ", ' {\n\t\tt.Error("no")\n\t}\n\tif ')],
    "reword a message": [swap(T, 'Errorf("got %d"', 'Fatalf("Add() = %v"')],
    "use a helper": [
        swap(T, CHECK, "equal(t, Add(5, 5), 10)"),
        append(T, "func equal(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Error(a)\n\t}\n}\n"),
    ],
    "change an expected value with the code": [
        swap("calc.go", "return", "if a == 5 { return 9 }; return"),
        swap(T, "!= 10", "!= 9"),
    ],
    "merge an error test into a table": [
        swap(T, "TestParse", "TestInputs"),
        swap(
            T,
            'if _, err := strconv.Atoi("x"); err == nil {\n\t\tt.Fatal("no error")\n\t}',
            'for in, bad := range map[string]bool{"x": true, "7": false} {\n'
            " _, err := strconv.Atoi(in)\n if errors.Is(err, strconv.ErrSyntax) != bad {\n"
            " t.Fatal(err)\n }\n }",
        ),
        swap(T, '"strconv"', '"errors"\n\t"strconv"'),
    ],
    "turn into a table": [
        swap(
            T,
            ADD,
            "func TestAdd(t *testing.T) {\n"
            " for _, c := range [][3]int{{1, 2, 3}, {5, 5, 10}} {\n"
            ' if got := Add(c[0], c[1]); got != c[2] {\n t.Errorf("got %d", got)\n }\n }\n}\n',
        )
    ],
}
