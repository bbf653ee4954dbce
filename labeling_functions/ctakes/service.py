"""Asking a running ctakes-web-rest or ctakes-tiny-rest service."""

import ssl
import time
import weakref

import httpx

from weaklink import ConfigError, LabelingError, shown_id

_TRY_AGAIN = (429, 502, 503, 504)
_FIRST_PAUSE = 0.5  # seconds, doubled after each failure
_LARGEST_REPLY = 500_000_000  # bytes; XMI is about a hundred times its note


class Service:
    """One server. Notes go there and nowhere else: no proxy is used and no redirect followed."""

    def __init__(self, url: str, timeout: float, retries: int) -> None:
        try:
            self._url = httpx.URL(url).copy_merge_params({"format": "xmi"})
        except httpx.InvalidURL:
            raise ConfigError("the `url` of cTAKES is not a URL. Check it.") from None
        #: The URL without any password, for messages.
        self.name = str(self._url.copy_with(userinfo=b"", query=None))
        self._retries = retries
        self._client = httpx.Client(
            headers={"Content-Type": "text/plain; charset=UTF-8"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            verify=ssl.create_default_context(),  # the system's store has a hospital's own CA
            trust_env=False,
            follow_redirects=False,
        )
        weakref.finalize(self, self._client.close)

    def process(self, text: str, doc_id: str) -> bytes:
        """Return the service's reply to a note."""
        for attempt in range(self._retries + 1):
            time.sleep(_FIRST_PAUSE * 2 ** (attempt - 1) if attempt else 0)
            try:
                with self._client.stream("POST", self._url, content=text.encode()) as reply:
                    if reply.status_code == httpx.codes.OK:
                        return self._body(reply)
                    problem = f"answered with status {reply.status_code}"
                    if reply.status_code not in _TRY_AGAIN:
                        break
            except httpx.HTTPError as error:
                problem = f"did not answer ({type(error).__name__})"
        raise LabelingError(
            f"the cTAKES service at {self.name} {problem} on document {shown_id(doc_id)}. "
            "Check that it is running, and that `url` ends in /service/analyze or /service/process."
        )

    def _body(self, reply: httpx.Response) -> bytes:
        body = bytearray()
        for chunk in reply.iter_bytes():
            body += chunk
            if len(body) > _LARGEST_REPLY:
                limit = f"{_LARGEST_REPLY:,} bytes"
                raise LabelingError(f"the reply of {self.name} is over the limit of {limit}.")
        return bytes(body)
