"""The errors that fastloc raises. Each message names the cause and says what to do."""


class FastlocError(Exception):
    """The base class of all errors that fastloc raises on purpose."""


class InputError(FastlocError, ValueError):
    """An argument, a scan or a table is not valid. This is also a `ValueError`."""


class SurveyError(InputError):
    """A survey or a survey file is malformed or ambiguous."""


class ModelError(InputError):
    """A model file is damaged, too large or from a newer release."""


class UnsuitableError(InputError):
    """A method cannot work on this survey, or within this budget."""


class MissingPackageError(FastlocError, ModuleNotFoundError):
    """A call needs a package that is not installed. The message says what to install."""
