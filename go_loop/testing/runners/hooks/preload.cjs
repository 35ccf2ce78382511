// Loaded into every Node process of a check through NODE_OPTIONS. Acts only in test runners,
// and has them leave a report in go-loop's folder, whatever reporter the project chose.
"use strict";
const fs = require("fs");
const path = require("path");

const { readFileSync, writeFileSync } = fs; // a test may replace them
const folder = path.dirname(__dirname);
const script = process.argv[1] || "";
const stem = path.join(folder, `${process.pid}-${Date.now()}`);
const jsonReport = `${stem}.report.json`;
const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT);

// Processes that the tests start are not part of this suite.
function leaveEnvironment() {
  process.env.GO_LOOP_INSIDE = folder;
  const ours = `--require ${JSON.stringify(__filename)}`;
  const rest = (process.env.NODE_OPTIONS || "").replace(ours, "").trim();
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

// One line for each row of file, name and status, so that go-loop need not hold them all at once.
function write(rows) {
  const lines = rows.map((row) => `${JSON.stringify(["JavaScript", ...row])}\n`);
  writeFileSync(`${stem}.report.jsonl`, lines.join(""));
}

function given(pattern) {
  return process.argv.slice(2).some((word) => pattern.test(word));
}

// Jest and vitest write the same format.
function convertJsonReport() {
  let files;
  try {
    files = JSON.parse(readFileSync(jsonReport, "utf8")).testResults;
  } catch {
    return; // The runner never got as far as running tests.
  }
  write(
    files.flatMap((file) => {
      const rows = file.assertionResults.map((test) => [
        file.name,
        [...test.ancestorTitles, test.title].filter(Boolean).join(" > "),
        ["passed", "failed"].includes(test.status) ? test.status : "skipped",
      ]);
      const didNotLoad = file.status === "failed" && !rows.some((row) => row[2] === "failed");
      return didNotLoad ? [...rows, [file.name, "", "failed"]] : rows;
    }),
  );
}

function watchJest() {
  leaveEnvironment();
  if (given(/^--(json|output-?file|list-?tests|show-?config)/i)) return;
  process.argv.splice(2, 0, "--json", `--outputFile=${jsonReport}`);
  process.on("exit", convertJsonReport);
}

function watchVitest() {
  leaveEnvironment();
  if (given(/^(--output-?file|--merge|(bench|list|init)$|(--reporter=)?json$)/i)) return;
  const options = ["--reporter=json", `--outputFile.json=${jsonReport}`];
  let added = options;
  if (!given(/^--reporter/)) {
    // A reporter on the command line would replace those of the configuration.
    const configured = [...fs.readdirSync("."), ...process.argv.slice(2)]
      .filter((name) => /vite.*\.[cm]?[jt]s$/.test(name) && fs.existsSync(name))
      .some((name) => /\breporters\b/.test(readFileSync(name, "utf8")));
    added = configured ? extendVitestConfig() : ["--reporter=default", ...options];
  }
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...added);
  process.on("exit", convertJsonReport);
}

// Writes a configuration that is the project's own with one more reporter. Returns the options
// that load it, or none where that could change what runs.
function extendVitestConfig() {
  const at = process.argv.findIndex((word) => /^(-c|--config)(=|$)/.test(word));
  const named = at < 0 ? "" : process.argv[at].split("=")[1] || process.argv[at + 1];
  const names = fs.readdirSync(".").sort().reverse(); // vitest.config comes before vite.config
  const own = named || names.find((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
  if (!own || !fs.existsSync(own) || given(/^(-r|--root)(=|$)/)) return [];
  // Vitest 3 looks for a workspace file beside its configuration, and ours is no CommonJS.
  if (names.some((name) => /^vitest\.(workspace|projects)\./.test(name))) return [];
  if (/\brequire[.(]|module\.exports/.test(readFileSync(own, "utf8"))) return [];
  writeFileSync(
    `${stem}.vitest.mjs`,
    `import own from ${JSON.stringify(path.resolve(own))};
    export default async (environment) => {
      const config = await (typeof own === "function" ? own(environment) : own);
      const theirs = [config.test?.reporters ?? []].flat();
      const ours = ["json", { outputFile: ${JSON.stringify(jsonReport)} }];
      const reporters = [...(theirs.length ? theirs : ["default"]), ours];
      return { ...config, test: { ...config.test, reporters } };
    };`,
  );
  if (named) process.argv.splice(at, process.argv[at].includes("=") ? 1 : 2);
  return [`--config=${stem}.vitest.mjs`];
}

// Mocha takes one reporter only, so listen to its runner. With options for Node, the process
// that was started runs no tests, and its child has to be watched too.
function watchMocha() {
  let Runner;
  try {
    Runner = require("module").createRequire(fs.realpathSync(script))("mocha").Runner;
  } catch {
    return; // A script of the project's own that is only called mocha.
  }
  const statuses = { pass: "passed", fail: "failed", pending: "skipped" };
  const { emit } = Runner.prototype;
  const rows = [];
  let outermost;
  Runner.prototype.emit = function (event, test, ...rest) {
    if (event === "start" && !outermost) {
      outermost = this;
      leaveEnvironment();
      write([["a mocha run that did not finish", "", "failed"]]);
    } else if (this === outermost && event in statuses) {
      const name = test.titlePath().filter(Boolean).join(" > ");
      rows.push([test.file || test.parent?.file || "", name, statuses[event]]);
    } else if (this === outermost && event === "end") {
      write(rows);
    }
    return emit.call(this, event, test, ...rest);
  };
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
  const runner = /[\\/]_?(jest|vitest|mocha)(?:\/lib\/cli\/cli)?(?:\.[cm]?js)?$/.exec(script);
  if (runner && !isTestFile) {
    ({ jest: watchJest, vitest: watchVitest, mocha: watchMocha })[runner[1]]();
  } else if (
    isTestFile ||
    process.execArgv.includes("--test") ||
    /\b(tests?|spec)\b/.test(path.relative(".", script || "."))
  ) {
    watchNodeTests();
  }
}
