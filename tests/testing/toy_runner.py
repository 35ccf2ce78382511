"""The runner that docs/architecture.md gives as an example."""

from go_loop.testing.baseline import ReportedTest
from go_loop.testing.runners.base import Found, TestRunner


class Toy(TestRunner):
    language = "Toy"
    program = "toytest"
    test_files = r"\.toy$"
    result_lines = "toy (?:passed|failed) "

    def discover(self, folders):
        if (folders[0] / "toy.cfg").exists():
            yield Found("toytest")

    def select_files(self, call, tests):
        return [file for file in tests if self.is_test_file(file)]

    def results(self, lines, sources):
        for line in lines:
            if line.startswith("toy "):
                _, status, file = line.split(" ", 2)
                yield ReportedTest(self.language, file, "main", status)
