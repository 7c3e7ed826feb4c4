"""The console's process, as `launcher` starts it: with the port's descriptor, and the settings on standard input."""

import os
import socket
import sys
import threading

NICENESS = 5  # where the cores are all busy, the bot comes first, and the owner can still pause it


def _end_with_the_bot() -> None:
    """At once, since nothing here needs saving, and a replay under way may take long."""
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    settings = sys.stdin.buffer.readline()
    threading.Thread(target=_end_with_the_bot, daemon=True).start()

    import asyncio
    import logging

    from reticent.console.server import serve_live
    from reticent.schemas.codec import decode
    from reticent.schemas.deployment import Deployment
    from reticent.schemas.errors import ReticentError
    from reticent.streams.monitoring import logs

    deployment = decode(settings, Deployment)
    logs.configure(deployment.logging)
    os.nice(NICENESS)  # only now, since a visitor waits for the imports
    try:
        asyncio.run(serve_live(deployment, socket.socket(fileno=int(sys.argv[1]))))
    except (ReticentError, OSError) as error:
        logging.getLogger("reticent.console").error("The console cannot run: %s", error)
    except Exception:
        logging.getLogger("reticent.console").exception("The console failed")
    os._exit(1)


main()
