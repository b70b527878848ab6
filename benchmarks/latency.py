"""A relay on loopback that holds back every request: `latency.py PORT SECONDS`. It prints its own port."""

import asyncio
import sys
from contextlib import closing, suppress

PORT, DELAY = int(sys.argv[1]), float(sys.argv[2])


async def copy(reader, writer, delay):
    with suppress(OSError), closing(writer):
        while data := await reader.read(2**20):
            await asyncio.sleep(delay)
            writer.write(data)


async def relay(reader, writer):
    answers, requests = await asyncio.open_connection("127.0.0.1", PORT)
    await asyncio.gather(copy(reader, requests, DELAY), copy(answers, writer, 0))


async def main():
    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
