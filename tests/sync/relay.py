"""A network between a test and its scratch PostgreSQL, which can go silent without closing anything."""

import contextlib
import select
import socket
import socketserver
import threading


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to and from a loopback port, for the length of a `with` block."""

    request_queue_size = 100

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port = port
        self.flowing = threading.Event()
        self.holding = threading.Event()  # something has been sent into the silence
        self.ended = threading.Event()
        self.trigger = None
        self.forever = False
        self.thaw()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.ended.set()
        self.thaw()
        self.shutdown()
        self.server_close()

    def url(self, direct):
        return direct.replace(f":{self.port}/", f":{self.server_address[1]}/")

    def freeze(self):
        self.flowing.clear()

    def freeze_at(self, trigger, *, forever=False):
        """Freeze before these bytes pass. With `forever`, only their connection does, and it never thaws."""
        self.forever = forever
        self.trigger = trigger

    def thaw(self):
        self.holding.clear()
        self.flowing.set()

    def hold(self, data):
        if self.trigger and self.trigger in data:
            self.trigger = None
            if self.forever:
                self.ended.wait()
            else:
                self.freeze()
        if not self.flowing.is_set():
            self.holding.set()
            self.flowing.wait()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        relay = self.server
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", relay.port)) as hub:
            other_end = {self.request: hub, hub: self.request}
            while not relay.ended.is_set():
                readable, _, _ = select.select(list(other_end), [], [], 0.05)
                for end in readable:
                    data = end.recv(1 << 16)
                    relay.hold(data)
                    if not data:
                        return
                    other_end[end].sendall(data)
