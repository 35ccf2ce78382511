"""A scripted GitHub for the real `gh`, on a Unix socket.

Each query is validated and run against GitHub's published schema. Only the data is made up, by the
functions below, and a field that a query asks for and the data lacks is null.
"""

import itertools
import json
import re
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer

import graphql

from tests.support.sandbox import TOOLS

REPOSITORY = "https://github.localhost/acme/shop"
ISSUE = f"{REPOSITORY}/issues/12"
PULL_REQUEST = f"{REPOSITORY}/pull/34"
PERSON = "me"
PAGE_SIZE = 2  # Whatever is asked for, so that every list has to be followed through its pages.

_serial = itertools.count(1)


@cache
def _schema():
    published = TOOLS / "node_modules/@octokit/graphql-schema/schema.json"
    return graphql.build_client_schema(json.loads(published.read_bytes()), assume_valid=True)


def actor(name):
    """None is a deleted user."""
    if name is None:
        return None
    return {"__typename": "Bot" if "[bot]" in name else "User", "login": name.split("[")[0]}


def _node(kind, **fields):
    number = next(_serial)
    ids = {"id": f"node{number}", "databaseId": number, "fullDatabaseId": str(number)}
    return {"__typename": kind, "url": f"{REPOSITORY}#{number}", **ids, **fields}


def _text(kind, author, body, edited_by=(), **fields):
    edits = [{"editor": actor(name)} for name in edited_by]
    usual = {"isMinimized": False, "state": "SUBMITTED", "userContentEdits": edits}
    return _node(kind, author=actor(author), body=body, **usual | fields)


def comment(author, body, **fields):
    return _text("IssueComment", author, body, **fields)


def issue(body, author=PERSON, title="Shop", renamed_by=(), **fields):
    renames = [_node("RenamedTitleEvent", actor=actor(name)) for name in renamed_by]
    usual = {"url": ISSUE, "closed": False, "comments": [], "timelineItems": renames}
    return _text("Issue", author, body, title=title, **usual | fields)


def thread(*comments, **fields):
    for each in comments:
        each["__typename"] = "PullRequestReviewComment"
    usual = {"isResolved": False, "path": "app.py", "line": 1, "diffSide": "RIGHT"}
    return _node("PullRequestReviewThread", comments=list(comments), **usual | fields)


def review(author, body, state="CHANGES_REQUESTED", can_push=False):
    return _text("PullRequestReview", author, body, state=state, authorCanPushToRepository=can_push)


def check(name, conclusion="FAILURE", log=None, started="2026-01-01T00:00:00Z"):
    suite = {"workflowRun": {"event": "pull_request", "workflow": {"name": "CI"}}}
    fields = {"conclusion": conclusion, "startedAt": started, "checkSuite": suite}
    return _node("CheckRun", name=name, log=log, **fields)


def commit_status(name, state, description):
    return _node("StatusContext", context=name, state=state, description=description)


def pull_request(head, threads=(), checks=(), **fields):
    usual = {
        "url": PULL_REQUEST,
        "closed": False,
        "headRefName": "feature",
        "headRefOid": head,
        "headRepository": {"nameWithOwner": "acme/shop", "url": REPOSITORY},
        "reviewThreads": list(threads),
        "reviews": [],
        "comments": [],
        "statusCheckRollup": _node("StatusCheckRollup", contexts=list(checks)) if checks else None,
    }
    return _node("PullRequest", **usual | fields)


def _resolve(parent, info, after=None, **arguments):
    value = parent.get(info.field_name)
    if callable(value):
        return value(**arguments)
    if "first" not in arguments:
        return value
    assert arguments["first"] <= 100, "GitHub refuses a larger page"
    end = int(after or 0) + PAGE_SIZE
    more = {"hasNextPage": end < len(value), "endCursor": str(end)}
    return {"nodes": value[end - PAGE_SIZE : end], "pageInfo": more}


def _objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _objects_in(item)


class GitHub(ThreadingUnixStreamServer):
    """Serves `item`, an issue or a pull request, to a `gh` that is logged in as PERSON."""

    def __init__(self, box):
        socket = Path(box.env["TMPDIR"], "github")
        super().__init__(str(socket), _Handler)
        self.item = None
        self.permissions = {"writer": "write", "reader": "read"}  # None forbids asking.
        self.failure = None  # The status, JSON and headers with which to answer everything.
        self.requests, self.writes = [], []
        box.point_gh_at(socket)
        login = f"github.localhost:\n  user: {PERSON}\n  oauth_token: dummy\n"
        (box.home / ".config/gh/hosts.yml").write_text(login)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, body):
        self.requests.append(path)
        if self.failure:
            return self.failure
        if path == "/graphql" and not body["query"].lstrip().startswith("mutation"):
            return 200, self._query(body), {}
        if method != "GET":
            self.writes.append((path, body))
            self._post(path, body)
            return 201, {}, {}
        if found := re.fullmatch(r"/repos/acme/shop/collaborators/(.+)/permission", path):
            if self.permissions is None:
                return 403, {"message": "Must have push access to view that."}, {}
            if found[1] in self.permissions:
                return 200, {"permission": self.permissions[found[1]]}, {}
        if found := re.fullmatch(r"/repos/acme/shop/actions/jobs/(\d+)/logs", path):
            return 302, {}, {"location": f"http://logs.localhost/log/{found[1]}"}
        if path.startswith("/log/") and (log := self._find(f"node{path[5:]}")["log"]):
            return 200, log, {"content-type": "text/plain"}
        return 404, {"message": "Not Found"}, {}

    def _find(self, id):
        return next(each for each in _objects_in(self.item) if each.get("id") == id)

    def _query(self, request):
        repository = {"nameWithOwner": "acme/shop", "issueOrPullRequest": self._numbered}
        root = {"viewer": {"login": PERSON}, "repository": repository, "node": self._find}
        result = graphql.graphql_sync(
            _schema(),
            request["query"],
            root,
            variable_values=request.get("variables"),
            field_resolver=_resolve,
        ).formatted
        for error in result.get("errors", []):
            error.update(error.pop("extensions", {}))  # GitHub has an error's type at the top.
        return result

    def _numbered(self, number):
        if not self.item or not self.item["url"].endswith(f"/{number}"):
            raise graphql.GraphQLError("Could not resolve it.", extensions={"type": "NOT_FOUND"})
        return self.item

    def _post(self, path, body):
        posted = comment(PERSON, body["body"])
        if path == "/repos/acme/shop/issues/34/comments":
            self.item["comments"].append(posted)
        for each in self.item["reviewThreads"]:
            first = each["comments"][0]["fullDatabaseId"]
            if path == f"/repos/acme/shop/pulls/34/comments/{first}/replies":
                each["comments"].append(posted | {"__typename": "PullRequestReviewComment"})


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        given = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, body, headers = self.server.answer(
            self.command, self.path, json.loads(given or "{}")
        )
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": len(content)}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass


def branch_of_a_pull_request(box):
    """Commit the project on the branch `feature`, whose remote is a folder. Returns its head."""
    box.commit()
    remote = f"{REPOSITORY}.git"
    box.sh(f"git init -q --bare ../remote; git remote add origin {remote}")
    box.sh(f"git config url.../remote.insteadOf {remote}; git switch -qc feature")
    return box.sh("git rev-parse HEAD")
