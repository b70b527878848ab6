"""`webdelta mcp`, through the SDK's own client."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters

from tests.support import lists
from webdelta.assistant.paging import LONGEST_ANSWER, page_of


def test_every_tool_answers_and_none_writes(drugs, cypher, watch, site):
    site.pages = {"/": lists.jobs("Cook", "Clerk", "Driver")}
    watch.start(depth=0)
    change = next(page for page in drugs.pages if page.title == "Cancer Drug List")
    calls = {
        "list_watches": ({"limit": 100}, '"drugs"'),
        "inbox": ({"watch": "drugs", "search": "newly reviewed"}, change.id),
        "read_change": ({"id": change.id}, "newly reviewed"),
        "find": ({"phrase": "newly reviewed", "watch": "drugs"}, '"since": 2'),
        "items": ({"watch": watch.name, "offset": 1, "limit": 1}, '"next_offset": 2'),
        "trends": ({"watch": "drugs"}, '"added": 13'),
        "cypher": ({"statement": "UNWIND range(1, 1000000) AS n RETURN n", "limit": 2}, '[{"n": 1}, {"n": 2}]'),
    }

    async def talk():
        command = StdioServerParameters(command=sys.executable, args=["-m", "webdelta", "mcp"], env=dict(os.environ))
        async with Client(command) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(calls, True)
            for name, (arguments, expected) in calls.items():
                answer = await client.call_tool(name, arguments)
                assert (answer.is_error, expected in answer.content[0].text) == (False, True), answer.content[0].text
            write = await client.call_tool("cypher", {"statement": "CREATE (:Planted)"})
            absent = await client.call_tool("items", {"watch": "absent"})
            assert [one.is_error for one in (write, absent)] == [True, True]
            assert ("reads" in write.content[0].text, "no watch absent" in absent.content[0].text) == (True, True)

    with ThreadPoolExecutor(1) as thread:  # a browser of another test may have this thread's event loop
        thread.submit(asyncio.run, talk()).result()
    assert cypher("MATCH (n:Planted) RETURN n") == []


def test_an_answer_is_bounded_and_paging_loses_no_row():
    rows = [{"n": n, "text": "é" * 100_000, "list": [["x" * 900] * 90] * (n % 7 == 0)} for n in range(40)]
    offset, seen = 0, 0
    while offset is not None:
        page = page_of(rows, offset, 100)
        assert len(json.dumps(page, ensure_ascii=False)) <= LONGEST_ANSWER
        assert "more characters]" in str(page["rows"][0])
        offset, seen = page["next_offset"], seen + len(page["rows"])
    assert seen == 40
