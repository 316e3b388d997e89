"""Opens a stored member of either kind."""

from prodcls.config import LEXICAL, Settings
from prodcls.modeling.encoder_member import EncoderMember
from prodcls.modeling.lexical_member import LexicalMember
from prodcls.runs.layout import Job, RunDir
from prodcls.taxonomy import Taxonomy


def load_member(
    folder: RunDir, job: Job, taxonomy: Taxonomy, settings: Settings
) -> EncoderMember | LexicalMember:
    if job.member == LEXICAL:
        return LexicalMember.load(folder.job(job).member, taxonomy)
    return EncoderMember.load(job.member, folder.job(job).member, taxonomy, settings)
