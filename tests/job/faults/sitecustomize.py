"""Loaded into every process of a run whose PYTHONPATH has this folder, to inject the fault in INKAUDIT_TEST_FAULT.

{"act": "kill", "at": "/documents/", "once": marker}  SIGKILL the process that is about to write such a path
{"act": "kill parent", ...}                           the same, but its parent
{"act": "fill disk", "at": ...}                       from there on, the kernel refuses all but a few bytes a file
{"act": "decoder"}                                    a file that ends in CRASH or HANG does that to its decoder
"""

import json
import os
import resource
import signal
import time

FAULT = json.loads(os.environ.get("INKAUDIT_TEST_FAULT", "{}"))


def is_first_time():
    try:
        os.close(os.open(FAULT["once"], os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return False
    return True


def strike():
    if FAULT["act"] == "fill disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    elif "once" not in FAULT or is_first_time():
        os.kill(os.getppid() if FAULT["act"] == "kill parent" else os.getpid(), signal.SIGKILL)
        time.sleep(60)


def sabotage_writing():
    from inkaudit.transforms import storage

    write_bytes = storage.write_bytes

    def faulty(uri, data, private=False):
        if FAULT["at"] in uri:
            strike()
        write_bytes(uri, data, private)

    storage.write_bytes = faulty


def misbehave(data):
    if data.endswith(b"CRASH"):
        os.kill(os.getpid(), signal.SIGSEGV)
    if data.endswith(b"HANG"):
        sum(range(10**15))  # native code, deaf to Python's signal handlers


def sabotage_decoding():
    from inkaudit.transforms.read import parts, raster

    decode_front, open_document = raster.decode_front, parts.open_document

    def faulty_front(data):
        misbehave(bytes(data))
        return decode_front(data)

    def faulty_document(file, *arguments):
        misbehave(file.read())
        file.seek(0)
        return open_document(file, *arguments)

    raster.decode_front, parts.open_document = faulty_front, faulty_document


if FAULT:
    sabotage_decoding() if FAULT["act"] == "decoder" else sabotage_writing()
