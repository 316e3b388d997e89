"""Fine-tunes an encoder member."""

from prodcls.members.base import TrainingRecord, TrainingTask
from prodcls.members.encoder.heads_file import load_heads
from prodcls.modeling.network import Network
from prodcls.pretrained.folder import Pretrained
from prodcls.pretrained.tokenizer import Tokenizer
from prodcls.training.batches import WarmStart
from prodcls.training.hardware import require_given_gpus
from prodcls.training.loop import TrainingLoop
from prodcls.training.network import prepare_network
from prodcls.training.worker_group import WorkerGroup


def fine_tune(
    task: TrainingTask, pretrained: Pretrained, tokenizer: Tokenizer
) -> tuple[Network, TrainingRecord]:
    """Trains a network from `pretrained` and, in a warm start, from the first fold's heads."""
    name, taxonomy, settings, _ = task.spec
    require_given_gpus()
    workers = task.workers or WorkerGroup()
    network, stepper = prepare_network(name, pretrained, taxonomy, settings, workers.strategy)
    warm_start = None
    if task.first_fold:
        load_heads(network, task.first_fold.member)
        warm_start = WarmStart(task.first_fold.unseen_rows, task.first_fold.best_epoch)
    seconds = task.resources.checkpoint_seconds
    loop = TrainingLoop(network, stepper, settings, task.folder, workers, seconds)
    position = loop.run(
        tokenizer, task.products, task.held_out, task.label, warm_start, task.take_pace
    )
    return network, TrainingRecord(position.history, position.best_epoch)
