"""The root exception, in a package of its own because `crawler` and `cypher` share no other."""


class WebdeltaError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""
