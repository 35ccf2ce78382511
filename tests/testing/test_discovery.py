import pytest

from go_loop.testing.discovery import discover, package_managers

JEST = {"scripts": {"test": "jest"}}
PLACEHOLDER = {"scripts": {"test": 'echo "Error: no test specified" && exit 1'}}
PYTEST = {"pyproject.toml": "[tool.pytest.ini_options]"}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"package.json": JEST}, ["npm test"]),
        ({"package.json": JEST, "yarn.lock": ""}, ["yarn test"]),
        ({"package.json": JEST, "bun.lock": ""}, ["bun run test"]),
        ({"package.json": {}, "bun.lock": "", "src/a.test.ts": 'import "bun:test"'}, ["bun test"]),
        ({"package.json": {**JEST, "packageManager": "pnpm@9.1.0"}}, ["pnpm test"]),
        (
            {"package.json": {"scripts": {"test": "jest", "typecheck": "tsc"}}},
            ["npm test", "npm run typecheck"],
        ),
        ({"package.json": PLACEHOLDER, "Makefile": "lint test: deps\n\t./t"}, ["make test"]),
        ({"package.json": {"scripts": {"typecheck": "tsc"}}}, ["npm run typecheck"]),
        (PYTEST, ["python3 -m pytest"]),
        ({**PYTEST, "uv.lock": ""}, ["uv run pytest"]),
        ({**PYTEST, "poetry.lock": ""}, ["poetry run pytest"]),
        ({**PYTEST, ".venv/bin/python": ""}, [".venv/bin/python -m pytest"]),
        ({"tests/test_a.py": "def test_a(): ..."}, ["python3 -m pytest"]),
        (
            {"setup.py": "", "src/a/__init__.py": "", "src/a/tests/test_a.py": ""},
            ["python3 -m pytest"],
        ),
        ({"testcalc.py": "import unittest\nclass TestA(A): ..."}, ["python3 -m unittest"]),
        ({"Cargo.toml": "[package]"}, ["cargo test"]),
        ({"Cargo.toml": "[workspace]"}, ["cargo test --workspace"]),
        ({"go.mod": "", "requirements.txt": "mkdocs"}, ["go test ./..."]),
        ({"go.mod": "", "package.json": JEST}, ["npm test", "go test ./..."]),
        ({"pom.xml": ""}, ["mvn -B test"]),
        ({"pom.xml": "", "mvnw": ""}, ["./mvnw -B test"]),
        ({"pom.xml": "", "Makefile": "test:\n\tmvn verify"}, ["make test"]),
        ({"settings.gradle.kts": "", "gradlew": ""}, ["./gradlew cleanTest test --no-build-cache"]),
        ({"Shop.sln": ""}, ["dotnet test"]),
        ({"A.csproj": '<PackageReference Include="Microsoft.NET.Test.Sdk" />'}, ["dotnet test"]),
        ({".rspec": "", "Gemfile": ""}, ["bundle exec rspec"]),
        ({"phpunit.xml.dist": "", "composer.json": {}}, ["vendor/bin/phpunit"]),
        ({"mix.exs": ""}, ["mix test"]),
        ({"deno.jsonc": '// ours\n{"tasks": {"test": "deno test -A"}}'}, ["deno task test"]),
        ({"deno.json": {}, "main_test.ts": ""}, ["deno test"]),
    ],
)
def test_the_command_is_the_one_a_person_would_type(box, files, commands):
    for name, content in files.items():
        box.write(name, content)
    assert discover(box.project, box.project) == (commands, box.project)


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": PLACEHOLDER},
        {"package.json": "[broken"},
        {"package.json": {}, "bun.lock": "", "a.spec.ts": 'import "@playwright/test"'},
        {"pyproject.toml": "", "uv.lock": ""},
        {"Makefile": "test := 1\ntest-data:\n\t./make-data"},
        {"setup.py": "", "testimonials.py": "QUOTES = []"},
        {"App.csproj": "<Project />"},
        {"deno.json": {}},
        {"../package.json": JEST},
    ],
)
def test_no_tests_yet(box, files):
    for name, content in files.items():
        box.write(name, content)
    assert discover(box.project, box.project) is None


def test_the_nearest_manifest_wins_and_the_lock_file_may_be_higher(box):
    for name in ("package.json", "apps/web/package.json"):
        box.write(name, JEST)
    box.write("pnpm-lock.yaml", "")
    box.write("Makefile", "")
    start = box.write("apps/web/src/a.js", "").parent
    assert discover(start, box.project) == (["pnpm test"], start.parent)
    assert package_managers(start, box.project) == ["pnpm", "make"]
    box.write("api/pom.xml", "")
    assert package_managers(box.project, box.project) == ["pnpm", "make", "maven"]


@pytest.mark.parametrize(
    "files", [["test_a.py"], ["tests/test_a.py"], ["tests/test_a.py", "tests/__init__.py"]]
)
def test_without_pytest_the_standard_library_finds_the_tests(box, suite, files):
    (box.bin / "pytest").unlink()
    for name in files:
        box.write(name, "")
    box.write(files[0], "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n")
    commands, _ = discover(box.project, box.project)
    assert "-m unittest" in commands[0]
    assert "Ran 1 test" in suite(*commands)[0].checks[0].output


def test_a_pytest_with_its_own_python_is_run_by_name(box):
    (box.bin / "pytest").rename(box.home / "pytest")
    (box.bin / "pytest").symlink_to(box.home / "pytest")
    box.write("pytest.ini", "")
    assert discover(box.project, box.project) == (["pytest"], box.project)
