"""This process's place among the workers that TF_CONFIG names, found without TensorFlow."""

import json
import os
from typing import Literal

from prodcls.errors import UserError

Role = Literal["alone", "chief", "worker"]
_EXAMPLE = '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'


def role_from_environment() -> Role:
    """Reads this process's role from TF_CONFIG. With no other worker it is `alone`."""
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config:
            return "alone"
        cluster = config["cluster"]
        kind = config["task"]["type"]
        index = config["task"]["index"]
        is_valid = cluster.keys() <= {"chief", "worker"} and 0 <= int(index) < len(cluster[kind])
    except (ValueError, KeyError, TypeError, AttributeError):
        is_valid = False
    if not is_valid:
        raise UserError(f"TF_CONFIG must name the workers and this one among them: {_EXAMPLE}")
    if sum(map(len, cluster.values())) == 1:
        return "alone"
    is_chief = kind == "chief" or ("chief" not in cluster and int(index) == 0)
    return "chief" if is_chief else "worker"
