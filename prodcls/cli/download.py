"""`prodcls download mwpd` fetches the MWPD 2020 benchmark and checks its checksums."""

import dataclasses

from prodcls.cli.arguments import Arguments
from prodcls.workflows.downloading import MWPD, download


def define(arguments: Arguments) -> None:
    arguments.word_limit = 1
    arguments.add("output_dir", "data/mwpd", "The folder for the files.")
    arguments.add("base_url", MWPD.base_url, "Where the zip archives are, such as a mirror.")


def run(arguments: Arguments) -> None:
    if arguments.words != ["mwpd"]:
        raise arguments.error("Name the data set: `prodcls download mwpd`")
    dataset = dataclasses.replace(MWPD, base_url=arguments["base_url"])
    for path in download(dataset, arguments.path("output_dir")):
        print(path)
