"""Running the studio until it is interrupted."""

import socket
import sys
from contextlib import closing

from werkzeug.serving import WSGIRequestHandler, make_server

from studio.project.folder import Project
from studio.web.app import create_app
from studio.web.services import Studio, StudioOptions


class _Handler(WSGIRequestHandler):
    # Headers and body are separate writes, and the second would wait for the first one's receipt.
    disable_nagle_algorithm = True

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """A line for each keystroke would bury what matters in the terminal."""


def serve(project: Project, options: StudioOptions, listener: socket.socket) -> None:
    # A preview gives up the interpreter at each file that it reads. While the index is running,
    # each such time would cost it the default interval of 5 ms.
    sys.setswitchinterval(0.0005)
    host, port = listener.getsockname()
    with closing(Studio(project, options)) as studio:
        app = create_app(studio)
        server = make_server(host, port, app, True, request_handler=_Handler, fd=listener.fileno())
        server.serve_forever()
