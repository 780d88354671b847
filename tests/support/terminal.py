"""A pseudo-terminal for a program to write to."""

import errno
import os
import pty


class Terminal:
    def __init__(self):
        self._reader, self._writer = pty.openpty()

    def fileno(self):
        return self._writer

    def shown(self):
        """Closes it, and gives all that was written. The kernel passes writes on later, so one read may miss some."""
        os.close(self._writer)
        text = b""
        with open(self._reader, "rb", buffering=0) as reader:
            try:
                while piece := reader.read(65536):
                    text += piece
            except OSError as error:
                # Linux's end of file, once no program has the terminal open.
                if error.errno != errno.EIO:
                    raise
        return text
