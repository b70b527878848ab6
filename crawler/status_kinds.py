"""The codes that say why a URL has its status. They are stored, so a code never changes its name or meaning."""

from typing import Literal

StatusKind = Literal[
    # The page is gone, or has moved.
    "not_found",  # HTTP 404 or 410
    "soft_404",  # HTTP 200, with a page that says that there is none
    "withdrawn",  # it has lost its text, and asks not to be indexed
    "redirects_home",  # a start page that does so is unknown, and not gone
    "moved",
    # The watch leaves the URL out.
    "view",
    "generated",
    "random",
    "trap",
    "ends_session",
    # It was not requested.
    "over_budget",
    "disallowed",  # by robots.txt
    "robots_unavailable",
    "out_of_scope",
    "private_address",
    "host_paused",
    "cancelled",
    # No answer came.
    "timeout",
    "no_such_host",
    "connection_refused",
    "connection_failed",
    "proxy_failed",
    "tls_failed",
    "bad_certificate",
    "request_failed",
    # The answer was not the page.
    "http_error",
    "redirect_loop",
    "bad_redirect",  # to something that is no web address
    "unsafe_redirect",  # to a link that acts, or that is excluded
    "blocked",  # by a challenge or a sign-in page
    "sent_away",  # redirected to a sign-in form, or to where most pages are
    "session_lapsed",
    "sign_in_failed",
    "empty_body",
    "empty_region",
    # The body could not be read.
    "too_large",
    "cut_off",
    "bad_encoding",
    "wrong_format",
    "needs_password",
    "unreadable",
    "render_failed",
    "step_failed",
    # An archive or a folder could not give it.
    "not_archived",
    "archived_challenge",
    "capture_unavailable",
    "archive_excluded",
    "file_unreadable",
    # A cause that an earlier release stored, and that has no code.
    "other",
]
