// Loaded into every Node process of a check through NODE_OPTIONS. Acts only in test runners,
// and has them leave a report in go-loop's folder, whatever reporter the project chose.
"use strict";
const fs = require("fs");
const path = require("path");

const { writeFileSync } = fs; // a test may replace it
const folder = path.dirname(__dirname);
const script = process.argv[1] || "";
const report = path.join(folder, `${process.pid}-${Date.now()}.report.json`);
const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT);

// Processes that the tests start are not part of this suite.
function leaveEnvironment() {
  process.env.GO_LOOP_INSIDE = folder;
  const ours = `--require ${JSON.stringify(__filename)}`;
  const rest = (process.env.NODE_OPTIONS || "").replace(ours, "").trim();
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

function given(pattern) {
  return process.argv.slice(2).some((word) => pattern.test(word));
}

function watchJest() {
  if (given(/^--(json|output-?file|list-?tests|show-?config)/i)) return;
  process.argv.splice(2, 0, "--json", `--outputFile=${report}`);
}

function watchVitest() {
  if (given(/^(--output-?file|--merge|(bench|list|init)$)/i)) return;
  // A reporter on the command line would replace those of the configuration.
  const configured = [...fs.readdirSync("."), ...process.argv.slice(2)]
    .filter((name) => /vite.*\.[cm]?[jt]s$/.test(name) && fs.existsSync(name))
    .some((name) => /\breporters\b/.test(fs.readFileSync(name, "utf8")));
  const chosen = given(/^--reporter/);
  if ((configured && !chosen) || given(/^(--reporter=)?json$/)) return;
  const options = ["--reporter=json", `--outputFile.json=${report}`];
  if (!chosen) options.unshift("--reporter=default");
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

function statusOf(test) {
  if (test.skipped || test.filtered) return "skipped";
  if (test.isTodo || test.expectFailure) return "expected to fail";
  if (test.passed) return "passed";
  return test.error ? "failed" : "skipped"; // it never got its turn
}

function nameOf(test) {
  return test.parent.parent ? `${nameOf(test.parent)} > ${test.name}` : test.name;
}

// A second --test-reporter would clash with the project's own, so watch the tests themselves:
// each is an async resource.
function watchNodeTests() {
  const tests = [];
  const write = (rows) =>
    writeFileSync(report, JSON.stringify({ language: "JavaScript", tests: rows }));
  const finish = (code) => {
    const rows = tests
      .filter((test) => test.parent)
      .map((test) => [(!isTestFile && test.loc?.file) || script, nameOf(test), statusOf(test)]);
    if (code && !rows.some((row) => row[2] === "failed")) rows.push([script, "", "failed"]);
    // Node counts a plain script in the test folder as one test.
    if (!code && !tests.length) rows.push([script, "the file as a whole", "passed"]);
    write(rows);
  };
  const begin = () => {
    leaveEnvironment();
    write([[script, "", "failed"]]);
    process.on("exit", finish);
  };
  if (isTestFile) begin();
  const init = (_id, type, _trigger, resource) => {
    if (type !== "Test" || resource.constructor.name !== "Test") return;
    // The first is the root, which a process that only starts the test files has too.
    if (tests.push(resource) === 2 && !isTestFile) begin();
  };
  require("async_hooks").createHook({ init }).enable();
}

if (process.env.GO_LOOP_INSIDE !== folder && require("worker_threads").isMainThread) {
  const runner = /[\\/](jest|vitest)(\.m?js)?$/.exec(script);
  if (runner && !isTestFile) {
    leaveEnvironment();
    (runner[1] === "jest" ? watchJest : watchVitest)();
  } else if (
    isTestFile ||
    process.execArgv.includes("--test") ||
    /\b(tests?|spec)\b/.test(path.relative(".", script || "."))
  ) {
    watchNodeTests();
  }
}
