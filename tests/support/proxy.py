"""A company's proxy on loopback. It ends each TLS connection with a certificate of its own.

`routes` gives the port of the plain server behind each name. It connects nowhere else.
"""

import select
import socket
import ssl
from base64 import b64encode
from contextlib import suppress

import trustme

from tests.support.serving import LoopbackServer, QuietHandler

ACCOUNT = "me:hunter2"


class InspectingProxy(LoopbackServer):
    def __init__(self, ca_file):
        super().__init__(_Handler)
        self.routes, self.tunnels = {}, []
        self.authority, self.ca_file = trustme.CA(), ca_file
        self.authority.cert_pem.write_to_path(ca_file)
        self.url = f"http://{ACCOUNT}@127.0.0.1:{self.server_port}"

    def tls_for(self, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert(host).configure_cert(context)
        return context


class _Handler(QuietHandler):
    def do_CONNECT(self):
        proxy, host = self.server, self.path.rpartition(":")[0]
        proxy.tunnels.append(host)
        if self.headers["Proxy-Authorization"] != f"Basic {b64encode(ACCOUNT.encode()).decode()}":
            return self.send_error(407)
        if host not in proxy.routes:
            return self.send_error(502)
        self.send_response(200)
        self.end_headers()
        with (
            suppress(OSError),  # A client that does not trust the certificate hangs up.
            proxy.tls_for(host).wrap_socket(self.connection, server_side=True) as client,
            socket.create_connection(("127.0.0.1", proxy.routes[host])) as server,
        ):
            other = {client: server, server: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
            client.settimeout(1)
            client.unwrap()
