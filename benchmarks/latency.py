"""A relay on loopback that holds back every request: `latency.py PORT TO_PORT SECONDS ADDRESS...`."""

import asyncio
import sys
from contextlib import closing, suppress

PORT, TO_PORT, DELAY = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])


async def copy(reader, writer, delay):
    with suppress(OSError), closing(writer):
        while data := await reader.read(2**20):
            await asyncio.sleep(delay)
            writer.write(data)


async def relay(reader, writer):
    answers, requests = await asyncio.open_connection("127.0.0.1", TO_PORT)
    await asyncio.gather(copy(reader, requests, DELAY), copy(answers, writer, 0))


async def main():
    server = await asyncio.start_server(relay, sys.argv[4:], PORT)
    await server.serve_forever()


asyncio.run(main())
