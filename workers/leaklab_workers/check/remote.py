"""The few packets of GDB's remote protocol that reading a stopped Valgrind process takes."""

from typing import IO

# GDB numbers signals its own way, up to 151. Valgrind reports an error as a trap regardless.
_EVERY_SIGNAL = ";".join(f"{number:x}" for number in range(1, 152))


class Remote:
    """One connection. Every method raises EOFError once the process has gone."""

    def __init__(self, replies: IO[bytes], requests: IO[bytes]) -> None:
        self._replies = replies
        self._requests = requests

    def attach(self) -> None:
        """Wait until the process stops, and let its own signals through from then on."""
        # A forked child first answers the "c" that its parent was sent, and takes no request
        # until that answer is acknowledged.
        self._write(b"+")
        reply = self._ask(f"QPassSignals:{_EVERY_SIGNAL}")
        while reply != "OK":
            reply = self._receive()

    def resume(self) -> bool:
        """Run until the next error. False if the process ended instead."""
        return self._ask("c").startswith("T")

    def registers(self) -> bytes:
        return bytes.fromhex(self._ask("g").replace("x", "0"))

    def memory(self, address: int, size: int) -> bytes:
        """As many of the bytes as are mapped."""
        for length in range(size, 0, -1):
            reply = self._ask(f"m{address:x},{length:x}")
            if len(reply) == 2 * length:
                return bytes.fromhex(reply)
        return b""

    def monitor(self, command: str) -> str:
        """The output of one of Valgrind's monitor commands."""
        output = b""
        reply = self._ask(f"qRcmd,{command.encode().hex()}")
        while reply.startswith("O") and reply != "OK":
            output += bytes.fromhex(reply[1:])
            reply = self._receive()
        return output.decode(errors="replace")

    def _ask(self, request: str) -> str:
        body = request.encode()
        self._write(b"$%s#%02x" % (body, sum(body) % 256))
        return self._receive()

    def _receive(self) -> str:
        while self._read() != b"$":
            pass
        body = bytearray()
        while (byte := self._read()) != b"#":
            # "*" repeats the previous byte, as often as the next byte's value less 29.
            body += body[-1:] * (self._read()[0] - 29) if byte == b"*" else byte
        self._read(2)  # a pipe needs no checksum
        self._write(b"+")
        return body.decode(errors="replace")

    def _read(self, size: int = 1) -> bytes:
        if data := self._replies.read(size):
            return data
        raise EOFError

    def _write(self, data: bytes) -> None:
        try:
            self._requests.write(data)
            self._requests.flush()
        except BrokenPipeError:
            raise EOFError from None
