"""Where a link really leads: its address without what only tracks, signs or defeats caches."""

import re
from urllib.parse import unquote

from crawler.urls import Urls, host_of, is_web, pairs_of

_URLS = Urls()
_BUSTING = re.compile(r"(?i)_|cb|cache_?bust(?:er|ing)?|no_?cache|campaign|referr?er")
_SIGNING = re.compile(r"(?i)x-(?:amz|goog)-(?!version).*|sig|signature|hmac|_?(?:wp)?nonce|sectok|_?csrf.*|_token")
_BESIDE_SIGNATURE = re.compile(r"(?i)exp|expires|policy|key-pair-id|awsaccesskeyid|googleaccessid|s[ept]|sv|sk[a-z]+")
# After a file's name these only defeat caches. After a script's they pick the video, or the topic.
_ON_A_FILE = re.compile(r"(?i)v|ver|t|ts|time|timestamp|hash|h|token|[0-9a-f]{6,}")
_FILE = re.compile(r"(?i)[^/]/[^/]+\.(?:pdf|css|js|png|jpe?g|gif|svg|webp|ico|zip|gz|docx?|xlsx?|pptx?|csv|mp[34])$")
MAX_FORWARDS = 3


def destination(url: str) -> str:
    """Equal for addresses that differ in a scheme, a `www.`, a closing slash, a token or a redirector."""
    if not is_web(url):
        return url
    for _ in range(MAX_FORWARDS):
        url = _forwarded(url) or url
    path = url.partition("?")[0]
    parameters = [(parameter.partition("=")[0], parameter) for parameter in pairs_of(url)]
    noise = [_BUSTING, _SIGNING]
    if any(_SIGNING.fullmatch(name) for name, _ in parameters):
        noise.append(_BESIDE_SIGNATURE)
    if _FILE.search(path):
        noise.append(_ON_A_FILE)
    kept = sorted(whole for name, whole in parameters if not any(pattern.fullmatch(name) for pattern in noise))
    return f"{path.partition('://')[2].removeprefix('www.').rstrip('/')}?{'&'.join(kept)}"


def _forwarded(url: str) -> str:
    """The address on another host that a redirector, such as `out.example/l?u=TARGET&h=TOKEN`, leads on to."""
    values = (
        unquote(pair.partition("=")[2] or pair)
        for pair in pairs_of(url)
        if not _BUSTING.fullmatch(pair.partition("=")[0])
    )
    targets = [target for value in values if is_web(value) and (target := _URLS.resolve(url, value))]
    return _URLS.page(targets[0]) if len(targets) == 1 and host_of(targets[0]) != host_of(url) else ""
