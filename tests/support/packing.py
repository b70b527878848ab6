"""A long page in each content coding."""

import gzip
import random
import zlib

import brotli
import zstandard

LONG = f"<title>Long</title><p>{random.Random(1).randbytes(150_000).hex(' ', 4)}".encode()
PACKERS = [
    ("gzip", gzip.compress),
    ("X-Gzip", lambda body: gzip.compress(body[:20]) + gzip.compress(body[20:])),
    ("deflate", zlib.compress),
    ("deflate", lambda body: zlib.compress(body, wbits=-15)),
    ("br", lambda body: brotli.compress(body, quality=1, lgwin=16)),
    ("zstd", zstandard.compress),
    ("zstd", lambda body: zstandard.compress(body[:20]) + zstandard.compress(body[20:])),
    ("gzip, br", lambda body: brotli.compress(gzip.compress(body), quality=1)),
]
