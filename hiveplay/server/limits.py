"""What one server admits. docs/server.md lists the same figures."""

CONNECTIONS = 200
SESSIONS = 100
#: In one session.
OPERATIONS = 500
REQUEST_BYTES = 32 << 20
#: Of one message of the SASL handshake, which anyone on this machine may send.
HANDSHAKE_BYTES = 4096
HANDSHAKE_SECONDS = 10
#: Of a list or a map in a request.
ELEMENTS = 10_000
#: In one page of results. It is HiveServer2's own limit.
PAGE_ROWS = 10_000
