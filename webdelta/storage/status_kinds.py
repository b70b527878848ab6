"""The kinds of statuses from before storage format 3, which stored only a sentence.

The sentences are those of past releases. They stay as they are when the crawler rewords its own.
"""

from crawler.status_kinds import StatusKind

# How each sentence begins. The first that fits counts.
_OPENINGS: dict[str, StatusKind] = {
    "says that it is not found": "soft_404",
    "has lost its text": "withdrawn",
    "redirects to the home page": "redirects_home",
    "another view of a page": "view",
    "one of URLs without end": "trap",
    "it ends the session": "ends_session",
    "page budget": "over_budget",
    "disallowed by robots.txt": "disallowed",
    "host paused: robots.txt answers": "robots_unavailable",
    "host paused": "host_paused",
    "out of scope": "out_of_scope",
    "has a private address": "private_address",
    "the crawl has ended": "cancelled",
    "timed out after": "timeout",
    "no such host": "no_such_host",
    "connection refused": "connection_refused",
    "connection failed": "connection_failed",
    "the proxy failed": "proxy_failed",
    "TLS failed": "tls_failed",
    "invalid TLS certificate": "bad_certificate",
    "request failed": "request_failed",
    "HTTP ": "http_error",
    "redirect loop": "redirect_loop",
    "redirects to something that is not a web address": "bad_redirect",
    "redirects to a link that acts": "unsafe_redirect",
    "redirects to ": "out_of_scope",  # and the name of the host
    "blocked: a challenge or sign-in page": "blocked",
    "blocked: it redirects": "sent_away",
    "blocked: the archive caught a challenge": "archived_challenge",
    "the session has lapsed": "session_lapsed",
    "Could not sign in": "sign_in_failed",
    "Signing in at": "sign_in_failed",
    "empty body": "empty_body",
    "the selected region is empty": "empty_region",
    "larger than max_size": "too_large",
    "unpacks to more than": "too_large",
    "is a document that unpacks past the limits": "too_large",
    "cut-off body": "cut_off",
    "the body does not match its Content-Encoding": "bad_encoding",
    "is a web page, but was sent as": "wrong_format",
    "is a PDF that needs a password": "needs_password",
    "is a document that needs a password": "needs_password",
    "is a damaged document": "unreadable",
    "could not be read": "unreadable",
    "could not be rendered": "render_failed",
    "step ": "step_failed",
    "not in the archive": "not_archived",
    "no capture in this period": "not_archived",
    "a revisit record whose original": "capture_unavailable",
    "the archive lists a capture": "capture_unavailable",
    "the site is excluded from the archive": "archive_excluded",
    "its file ": "file_unreadable",
    "the repository lacks the content": "file_unreadable",
}


def kind_of(state: str, code: int | None, reason: str | None) -> StatusKind:
    """The kind that a crawl would give the same status now. `other` is a kind that no decision rests on."""
    if state == "redirected":
        return "moved"
    if state == "gone" and code in (404, 410):
        return "not_found"
    sentence = reason or ""
    if sentence.startswith("has more than"):
        return "too_large" if sentence.endswith("links") else "bad_encoding"
    return next((kind for opening, kind in _OPENINGS.items() if sentence.startswith(opening)), "other")
