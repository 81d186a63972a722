#!/usr/bin/python3
"""`send FILE` stands in for the driver, and sends the run the records that a file holds."""

import os
import socket
import sys
from pathlib import Path

with socket.socket(socket.AF_UNIX) as run:
    run.connect(os.environ["CLIFT_CHECK_SOCKET"])
    run.makefile().readline()
    run.sendall(Path(sys.argv[1]).read_bytes())
