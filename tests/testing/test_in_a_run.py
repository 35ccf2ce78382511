"""The settings and checks of a run reach the comparison."""

from tests.support import project
from tests.support.project import agent

CASE = "<testcase classname='T' name='%s'/>"


def test_a_goals_script_may_not_be_emptied(box):
    criterion = '{kind = "shell_exit_zero", cmd = "sh accept.sh"}'
    box.write("goal.toml", f'id = "a"\ndescription = "x"\nsuccess_criteria = [{criterion}]')
    box.write("accept.sh", "test -f answer\n")
    result = box.cli("run", "goal.toml", "--max-iterations", "1", *agent(box, ": >accept.sh"))
    assert result.returncode == 3
    assert "`sh accept.sh` no longer runs `test -f answer`" in result.stdout


def test_junit_reports_may_be_named_in_the_configuration(box):
    box.configure('junit = "out.xml"')
    box.write(".gitignore", "out.xml\n")
    box.write("cases", f"<testsuite>{CASE % 'a'}{CASE % 'b'}</testsuite>")
    project.make(box, 1, verify="cp cases out.xml")
    work = agent(box, f'echo "<testsuite>{CASE % "a"}</testsuite>" >cases; {project.do(1)}')
    result = box.cli("run", project.PRD, "--max-iterations", "1", *work)
    assert "T::b is no longer run." in result.stdout
