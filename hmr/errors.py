"""What can be refused. Each message says what happened and what to do; `code` is stable."""


class HMRError(Exception):
    code = "error"


class NotJson(HMRError):
    code = "not_json"


class BadInput(HMRError):
    code = "bad_field"


class TooLarge(HMRError):
    code = "too_large"


class NotFound(HMRError):
    code = "not_found"


class Immutable(HMRError):
    code = "immutable"


class Conflict(HMRError):
    """What the caller saw has since changed."""

    code = "conflict"


class IndexMismatch(HMRError):
    code = "index_mismatch"


class Unavailable(HMRError):
    code = "unavailable"


class ModelUnavailable(Unavailable):
    code = "model_unavailable"


class TextRefused(ModelUnavailable):
    """The model works, but not on this text."""


class Damaged(Unavailable):
    code = "damaged"


class NotRunning(Unavailable):
    code = "not_running"


class DiskFull(HMRError):
    code = "disk_full"


class CannotOpen(HMRError):
    """The store is in use, damaged or from a newer release, or its key is wrong. Nothing was changed."""

    code = "cannot_open"


class WrongKey(CannotOpen):
    pass
