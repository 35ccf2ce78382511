"""Results from JUnit XML, whichever runner wrote it."""

import pytest

from go_loop.testing.runners.junit_xml import junit_outcomes

COMMAND = "mkdir -p out; cp next.xml out/a.xml"


def report(**cases):
    rows = "".join(f'<testcase classname="a.T" name="{n}">{x}</testcase>' for n, x in cases.items())
    return f'<testsuites><testsuite name="a">{rows}</testsuite></testsuites>'


@pytest.fixture
def after(box, suite):
    box.write("next.xml", report(adds="", halves=""))
    first, before = suite(COMMAND, junit=["**/a.xml"])
    assert first.checks[0].tests == 2
    assert first.remarks == []

    def judge(xml):
        box.write("next.xml", xml)
        return suite(COMMAND, before=before, junit=["**/a.xml"])[0]

    return judge


def test_a_lost_or_skipped_test_is_named(after):
    assert after(report(adds="")).weakened == ["a.T::halves is no longer run."]
    skipped = after(report(adds="<skipped/>", halves="", more=""))
    assert skipped.weakened == ["a.T::adds is now skipped."]


def test_a_renamed_test_passes_and_is_listed(after):
    result = after(report(adds="", splits=""))
    assert result.weakened == []
    assert result.review == ["a.T::halves was renamed, or replaced by a new test."]


@pytest.mark.parametrize("xml", [report(adds="<failure/>"), report(adds="<error/>"), "<testsuite>"])
def test_a_failure_or_a_broken_report_fails_though_the_command_exits_0(after, xml):
    assert not after(xml).checks[0].passed


def test_a_stale_report_never_counts(box, suite):
    box.write("next.xml", report(adds=""))
    command = f"test -f off || {{ {COMMAND}; }}"
    _, before = suite(command, junit=["out/*.xml"])
    box.write("off", "")
    result, now = suite(command, before=before, junit=["out/*.xml"])
    assert now.outcomes == []
    assert result.weakened[0].endswith("ran 1 test before and now runs none.")
    assert "No JUnit XML with results was written at out/*.xml." in result.remarks


def test_mavens_reports_are_found_without_being_named(box, suite):
    box.write("next.xml", report(adds=""))
    folder = "core/target/surefire-reports"
    box.program("mvn", f"#!/bin/sh\nmkdir -p {folder}; cp next.xml {folder}/TEST-a.T.xml\n")
    assert [test.label for test in suite("mvn -B test")[1].outcomes] == ["a.T::adds"]


def test_the_sources_stay_guarded(box, suite):
    box.write("next.xml", report(adds=""))
    box.write("a.test.js", "test('adds', (t) => { t.is(add(1, 2), 3); t.is(add(2, 2), 4) })")
    _, before = suite(COMMAND, junit=["out/*"])
    box.write("a.test.js", "test('adds', (t) => { t.is(add(1, 2), 3) })")
    assert suite(COMMAND, before=before, junit=["out/*"])[0].weakened == [
        "a.test.js::adds lost the assertion `t.is(add(2, 2), 4)`."
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_test_is_placed_in_its_file_whatever_the_encoding(box, encoding):
    folder = box.write("web/spec/a_spec.rb", "").parent.parent
    xml = '<testsuite><testcase classname="Café" name="opens" file="./spec/a_spec.rb"/></testsuite>'
    (folder / "r.xml").write_text(xml, encoding)
    [test] = junit_outcomes(folder / "r.xml", folder, box.project)
    assert test.label == "web/spec/a_spec.rb::Café > opens"
