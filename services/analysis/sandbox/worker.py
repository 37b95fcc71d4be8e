"""One question's process: it confines itself, takes the frame, and runs code until it is killed."""

import io
import os

import pyarrow as pa

from services.analysis.sandbox.confinement import Confinement
from services.analysis.sandbox.messages import LENGTH, Outcome, Start
from services.analysis.sandbox.repl import Repl


def serve(channel: int, confinement: Confinement) -> None:
    # The other descriptors lead to the warm process and to other people's workers.
    os.closerange(3, channel)
    os.closerange(channel + 1, os.sysconf("SC_OPEN_MAX"))
    stream = io.BufferedRWPair(io.FileIO(channel, "r"), io.FileIO(channel, "w", closefd=False))

    def receive() -> bytes:
        return stream.read(LENGTH.unpack(stream.read(LENGTH.size))[0])

    def send(outcome: Outcome) -> None:
        data = outcome.model_dump_json().encode()
        stream.write(LENGTH.pack(len(data)) + data)
        stream.flush()

    start = Start.model_validate_json(receive())
    confinement.apply(start)
    repl = Repl(pa.ipc.open_stream(receive()).read_all().to_pandas(use_threads=False))
    send(Outcome())
    while True:
        send(repl.run(receive().decode()))
