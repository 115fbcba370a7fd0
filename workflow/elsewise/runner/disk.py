"""Telling the user that the disk is full."""

import errno

DISK_FULL = "the disk is full. Free some space and run again: finished jobs are kept."
NEARLY_FULL_BYTES = 5_000_000
"""A failed job's drafts are deleted, which frees a little."""


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)
