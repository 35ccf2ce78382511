"""A script that delivers one webhook in the background. The response is ignored."""

import json
import signal
import sys
import time
from http.client import HTTPException
from urllib.request import Request, urlopen

WAITS = (0, 1, 4, 15)
TIMEOUT_SECONDS = 10


def deliver(url: str, body: object) -> None:
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    for wait in WAITS:
        time.sleep(wait)
        try:
            urlopen(request, timeout=TIMEOUT_SECONDS).close()
            return
        except (OSError, HTTPException, ValueError) as error:
            print(f"webhook failed: {error}", flush=True)


if __name__ == "__main__":
    job = json.load(sys.stdin)
    signal.alarm(120)
    deliver(job["url"], job["body"])
