"""What is asked of GitHub's GraphQL API."""

from go_loop.github.gh import Listing

_ACTOR = "{ __typename login }"

EDITS = Listing("Comment", "userContentEdits", f"editor {_ACTOR}", "first: 5")
_TEXT = f"id url body author {_ACTOR} {EDITS.page()}"

RENAMES = Listing(
    "Issue",
    "timelineItems",
    f"... on RenamedTitleEvent {{ actor {_ACTOR} }}",
    "first: 50, itemTypes: [RENAMED_TITLE_EVENT]",
)
ISSUE_COMMENTS = Listing("Issue", "comments", f"{_TEXT} isMinimized")
CONVERSATION = ISSUE_COMMENTS._replace(holder="PullRequest")
REVIEWS = Listing("PullRequest", "reviews", f"{_TEXT} isMinimized state authorCanPushToRepository")
THREAD_COMMENTS = Listing(
    "PullRequestReviewThread",
    "comments",
    f"{_TEXT} isMinimized state fullDatabaseId originalCommit {{ oid }}",
    "first: 20",
)
THREADS = Listing(
    "PullRequest",
    "reviewThreads",
    "id isResolved path diffSide startLine line originalStartLine originalLine "
    + THREAD_COMMENTS.page(),
)
CHECKS = Listing(
    "StatusCheckRollup",
    "contexts",
    """
    __typename
    ... on CheckRun {
      databaseId name conclusion startedAt url title summary
      checkSuite { workflowRun { event workflow { name } } }
    }
    ... on StatusContext { context state description targetUrl }
    """,
)

# A pull request's title and description are never asked for: they are no work, whoever wrote them.
EVERYTHING = f"""
query($owner: String!, $name: String!, $number: Int!) {{
  viewer {{ login }}
  repository(owner: $owner, name: $name) {{
    nameWithOwner
    issueOrPullRequest(number: $number) {{
      __typename
      ... on Issue {{ {_TEXT} closed title {RENAMES.page()} {ISSUE_COMMENTS.page()} }}
      ... on PullRequest {{
        id url closed headRefName headRefOid
        headRepository {{ nameWithOwner url }}
        {THREADS.page()}
        {REVIEWS.page()}
        {CONVERSATION.page()}
        statusCheckRollup {{ id {CHECKS.page()} }}
      }}
    }}
  }}
}}
"""
