"""The check of accessibility that the browser tests rely on."""

from tests.support.accessibility import serious_faults


def test_axe_finds_faults_under_a_strict_policy(tab):
    policy = "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'\">"
    tab.set_content(f"<html lang=en>{policy}<title>Form</title><main><h1>Form</h1><input></main>")
    assert [fault.partition(":")[0] for fault in serious_faults(tab)] == ["label at input"]
