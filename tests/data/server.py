"""A web server on loopback that can also misbehave."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    """Each reply is bytes, or a function of the request's handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = {}
        self.requests = []
        self.closing = threading.Event()

    def serve(self, path, reply):
        self.replies[path] = reply
        return self.url + path

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        reply = self.server.replies.get(self.path.partition("?")[0], status(404))
        with suppress(ConnectionError):
            if callable(reply):
                reply(self)
            else:
                self.send(200, reply, len(reply))

    def send(self, code, body, length=None):
        self.send_response(code)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def status(code, body=b"<html><body>Sorry</body></html>"):
    return lambda handler: handler.send(code, body, len(body))


def silence(handler):
    handler.server.closing.wait()


def trickle(handler):
    handler.send(200, b"")
    while not handler.server.closing.wait(0.01):
        handler.wfile.write(b"1")


def cut(body, *, announced=True):
    return lambda handler: handler.send(
        200, body[: len(body) // 2], len(body) if announced else None
    )


def refusing_socket():
    """A port of ours on which nobody listens, for as long as the socket is open."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def drop(handler):
    handler.connection.shutdown(socket.SHUT_RDWR)


def in_turn(*replies):
    """One reply for each request. The last repeats."""
    waiting = list(replies)

    def answer(handler):
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        (reply if callable(reply) else status(200, reply))(handler)

    return answer


def busy(seconds):
    def answer(handler):
        handler.send_response(429)
        handler.send_header("Retry-After", str(seconds))
        handler.end_headers()
        handler.wfile.write(b"<html><body>Slow down</body></html>")

    return answer
