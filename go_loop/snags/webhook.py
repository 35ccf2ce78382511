"""One POST to a webhook. As a script, it keeps trying in the background."""

import json
import signal
import sys
import time
from base64 import b64encode
from http.client import HTTPException, InvalidURL
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

WAITS = (0, 1, 4, 15)
TIMEOUT_SECONDS = 10


def post(url: str, body: str, headers: dict[str, str]) -> bool:
    """Returns whether it was redirected. A failure is an `OSError` that does not quote the url."""
    try:
        request = _request(url, body, headers)
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return bool(response.url != request.full_url)
    except (InvalidURL, ValueError):
        raise OSError("its url is not valid") from None
    except HTTPException:
        raise OSError("its answer is not HTTP") from None


def _request(url: str, body: str, headers: dict[str, str]) -> Request:
    """urllib takes no `user:password@` in a url, so that becomes a header."""
    login = urlsplit(url).netloc.rpartition("@")[0]
    if login:
        url = url.replace(f"{login}@", "", 1)
    request = Request(url, body.encode(errors="replace"), headers)
    if login:
        token = b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    return request


def main() -> None:
    request = json.load(sys.stdin)
    signal.alarm(120)
    for wait in WAITS:
        time.sleep(wait)
        try:
            post(**request)
            return
        except OSError as error:
            print(f"webhook failed: {error}", flush=True)


if __name__ == "__main__":
    main()
