"""Takes answers into a finished model, in seconds and with no training."""

from prodcls.cli.arguments import Arguments
from prodcls.cli.printing import printable
from prodcls.config import ReadOptions
from prodcls.inference.predictor import Predictor
from prodcls.plurals import counted
from prodcls.runs.layout import RunDir
from prodcls.taxonomy import format_path
from prodcls.workflows.learning import learn, read_answer_file
from prodcls.workflows.prediction import check_read_options


def define(arguments: Arguments) -> None:
    arguments.add("model_dir", "", "A model or a finished run.", required=True)
    arguments.add(
        "answers",
        "",
        "A review file or an audit with `answer` filled in, or a labelled catalogue.",
        required=True,
    )
    arguments.add("new_categories", False, "Add the categories that the model does not know.")
    arguments.add_options(ReadOptions)


def run(arguments: Arguments) -> None:
    predictor = Predictor(RunDir(arguments.path("model_dir")), for_fills=True)
    options = arguments.options(ReadOptions)
    check_read_options(predictor, options)
    source = arguments.path("answers")
    lesson = learn(
        predictor, read_answer_file(predictor, source, options, arguments["new_categories"])
    )
    for path in lesson.new_categories:
        print(printable(f"New category: {format_path(path)}"))
    taken = counted(lesson.taken, "answer")
    print(f"Learned from {taken}. The model has {lesson.total:,}: {predictor.folder.answers}")
