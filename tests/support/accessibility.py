"""What axe-core finds wrong with the page in a browser tab."""

from axe_playwright_python.base import AXE_SCRIPT

# Without `preload`, axe fetches no style sheets, which a Content-Security-Policy may forbid.
_RUN = "axe.run({preload: false, resultTypes: ['violations']}).then((results) => results.violations)"


def serious_faults(page) -> list:
    """One line for each element with a serious or critical fault. A page's policy does not bind evaluated scripts."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    return [
        f"{rule['id']} at {' '.join(map(str, node['target']))}: {' '.join(node['failureSummary'].split())}"
        for rule in page.evaluate(_RUN)
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
