"""The errors that fastloc raises. Each message is one sentence that names the cause and a cure."""


class FastlocError(Exception):
    """The base of every error that bad input can cause."""


class InputError(FastlocError, ValueError):
    """An argument, a scan or a table is not what the call needs."""


class SurveyError(InputError):
    """A survey, or a file that should hold one, is malformed or ambiguous."""


class ModelError(InputError):
    """A model file is damaged, too large or from a newer release."""


class UnsuitableError(InputError):
    """A method cannot work on this survey, or within this budget."""


class MissingPackageError(FastlocError, ModuleNotFoundError):
    """A call needs a package that is not installed. The message says what to install."""
