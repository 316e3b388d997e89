"""The exceptions that users are meant to see."""


class UserError(ValueError):
    """A mistake in the input or settings. The message names the place and the cure."""


class JobError(RuntimeError):
    """A job failed through no mistake in the input. The same command resumes it."""


class NewerFormatError(UserError):
    """A stored file comes from a later release, and so is not to be called damaged."""
