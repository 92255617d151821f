"""An unconfined worker, for systems without fork. The judge is on standard input and output."""

import os
import warnings

import msgspec
import torch

from tensorgrade.records.wire import Hello, Setup
from tensorgrade.worker import devices
from tensorgrade.worker.session import receive, serve


def main() -> None:
    reader, writer = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    warnings.simplefilter("ignore")
    setup = msgspec.msgpack.decode(receive(reader), type=Setup)
    hello = Hello(os.getpid(), [], str(torch.__version__))
    try:
        devices.start(setup.device, setup.memory_mb)
    except Exception as error:
        hello.problem = str(error)
    serve(reader, writer, setup, hello)
    os._exit(0)


if __name__ == "__main__":
    main()
