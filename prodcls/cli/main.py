"""Picks the command, and turns mistakes into short messages.

Each command is the module of its name in this folder. Its docstring is its help, its
`define(arguments)` adds its flags, and its `run(arguments)` does the job.
"""

import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence

import prodcls
from prodcls.cli.arguments import Arguments
from prodcls.errors import JobError, UserError
from prodcls.library_setup import libraries_set_up

COMMANDS = {
    "inspect": "Show what is read from a catalogue.",
    "train": "Train a finished model on a catalogue.",
    "predict": "Categorise products, or fill in a table's empty categories.",
    "review": "Answer the questions that settle the most products.",
    "learn": "Take answers into a model, in seconds.",
    "serve": "Answer TensorFlow Serving's REST requests.",
    "evaluate": "Score predictions against true categories.",
    "audit": "Rank the labels that are probably wrong.",
    "report": "Write an HTML page about a model or a run.",
    "export": "Write a SavedModel for serving, or an encoder's checkpoint.",
    "study": "Measure accuracy against the number of classes.",
    "study_trial": "Run one of a study's trials.",
    "download": "Fetch the MWPD 2020 benchmark.",
    "demo": "Run the paper's pipeline on the bundled sample.",
    "run_cv": "Run the paper's pipeline, which is the next four steps.",
    "split": "Start a run: save its settings, products and folds.",
    "train_fold": "Train one member on one fold.",
    "vote": "Merge a round's members into predictions.",
    "pseudo_label": "Label the test products for the second round.",
}
_HELP_FLAGS = ("--help", "-help", "-h", "-?", "--helpshort", "--helpfull", "-helpfull")


def _usage() -> str:
    commands = "".join(f"  {name:14}{job}\n" for name, job in COMMANDS.items())
    return (
        f"{prodcls.__doc__}\n\nUsage: prodcls COMMAND --flag=value\n\n{commands}\n"
        "`prodcls COMMAND --help` lists a command's flags, and --helpfull all that it takes."
    )


def _dispatch(words: Sequence[str]) -> None:
    if not words or words[0] in (*_HELP_FLAGS, "help"):
        print(_usage())
    elif words[0] == "--version":
        print(prodcls.__version__)
    elif words[0] not in COMMANDS:
        raise UserError(f"There is no command {words[0]!r}. Choose from: {', '.join(COMMANDS)}.")
    else:
        command = importlib.import_module(f"prodcls.cli.{words[0]}")
        arguments = Arguments(words[0])
        command.define(arguments)
        if set(_HELP_FLAGS) & set(words):
            is_full = not {"--helpfull", "-helpfull"}.isdisjoint(words)
            print(f"{command.__doc__}\n\n{arguments.help(is_full)}")
        else:
            arguments.parse(words[1:])
            command.run(arguments)


def run(words: Sequence[str]) -> int:
    """Runs one command, and returns its exit status."""
    log = logging.getLogger("prodcls")
    handler = logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.propagate = False
    log.handlers = [handler]
    try:
        _dispatch(words)
    except BrokenPipeError:  # As with `prodcls inspect | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, JobError, OSError) as error:
        log.error("prodcls: %s", error)
        return 1 if isinstance(error, JobError) else 2
    except KeyboardInterrupt:
        log.error("prodcls: stopped.")
        return 130
    return 0


def main() -> None:
    """The entry point of `prodcls`: sets the process up, runs the command and exits."""
    # A product's name may have letters that the terminal's encoding lacks.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # Unwinding stops child jobs and removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Else importing TensorFlow imports Keras 3, and with it Matplotlib and much of SciPy.
    os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")
    if sys.argv[1:2] == ["predict"]:  # Members give each core a batch, which beats sharing an op.
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    with libraries_set_up():
        status = run(sys.argv[1:])
    gc.freeze()  # At exit the collector would search every object that imports have made.
    sys.exit(status)
