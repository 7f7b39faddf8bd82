"""A proxy on loopback that makes a server distant."""

import asyncio
import threading
from contextlib import contextmanager, suppress


@contextmanager
def delayed(port, seconds):
    """The port of a proxy for `port`, which holds all data for `seconds` in each direction."""
    loop = asyncio.new_event_loop()
    writers = []

    async def relay(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                loop.call_later(seconds, writer.write, data)
        loop.call_later(seconds, writer.close)

    async def connect(near_reader, near_writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        writers.extend([near_writer, far_writer])
        await asyncio.gather(relay(near_reader, far_writer), relay(far_reader, near_writer))

    async def stop():
        listener.close()
        for writer in writers:
            writer.transport.abort()
        await asyncio.gather(
            *asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True
        )

    listener = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield listener.sockets[0].getsockname()[1]
    finally:
        asyncio.run_coroutine_threadsafe(stop(), loop).result(30)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
