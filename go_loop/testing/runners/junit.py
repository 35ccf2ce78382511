"""The runners whose results come only as JUnit XML: Maven, Gradle, .NET, RSpec, PHPUnit and Mix."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from go_loop.testing.manifests import has_file, text_or_nothing
from go_loop.testing.runners.base import Found, Sign, TestRunner

_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_DOTNET_TESTS = re.compile(r"Microsoft\.NET\.Test\.Sdk|IsTestProject|MSTest|xunit|NUnit")
_MAVEN = re.compile(r"(?:\S*/)?mvnw? ")
# Gradle keeps an old report when nothing has changed, so its reports tell nothing unless the
# command makes it run the tests again.
_GRADLE_AFRESH = re.compile(r"(?:\S*/)?gradlew? (?=.* --no-build-cache).*\bclean")


class JUnit(TestRunner):
    def discover(self, folders: Sequence[Path]) -> Iterator[Found]:
        for command in _commands(folders[0]):
            yield Found(command, Sign.BUILD_TOOL)

    def package_managers(self, folders: Sequence[Path]) -> Iterator[str]:
        if has_file(folders[0], "pom.xml"):
            yield "maven"
        if has_file(folders[0], *_GRADLE_FILES):
            yield "gradle"

    def junit_reports(self, steps: Sequence[str]) -> Iterator[str]:
        if any(map(_MAVEN.match, steps)):
            yield "**/target/*-reports/TEST-*.xml"
        if any(map(_GRADLE_AFRESH.match, steps)):
            yield "**/build/test-results/**/*.xml"


def _commands(folder: Path) -> Iterator[str]:
    if has_file(folder, "pom.xml"):
        maven = "./mvnw" if has_file(folder, "mvnw") else "mvn"
        yield f"{maven} -B test"
    elif has_file(folder, *_GRADLE_FILES):
        gradle = "./gradlew" if has_file(folder, "gradlew") else "gradle"
        yield f"{gradle} cleanTest test --no-build-cache"
    if _has_dotnet_tests(folder):
        yield "dotnet test"
    if has_file(folder, ".rspec", "spec/spec_helper.rb"):
        yield "bundle exec rspec" if has_file(folder, "Gemfile") else "rspec"
    if has_file(folder, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
        yield "vendor/bin/phpunit" if has_file(folder, "composer.json") else "phpunit"
    if has_file(folder, "mix.exs"):
        yield "mix test"


def _has_dotnet_tests(folder: Path) -> bool:
    """A solution runs the test projects in it. A project on its own has to be one."""
    if any(folder.glob("*.sln")) or any(folder.glob("*.slnx")):
        return True
    return any(_DOTNET_TESTS.search(text_or_nothing(file)) for file in folder.glob("*.??proj"))
