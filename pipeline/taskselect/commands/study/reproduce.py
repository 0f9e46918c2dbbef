"""The command that makes a sweep again."""

import shlex

from taskselect.commands.shared.overrides import as_typed
from taskselect.evaluation.sweep.run import Sweep
from taskselect.logs.log import Log


def sweep_overrides(log: Log, sweep: Sweep) -> list[str]:
    """Every option of the sweep as a word for a POSIX shell, bar those that are left unset."""
    design = sweep.design
    sizes, scoring = design.sizes, design.scoring
    options = {
        "changes": [change for change in design.changes if {*change} <= {*log.setups}] or None,
        "filters": None if sweep.losses.empty else sweep.losses["filter"].unique().tolist(),
        "partition": sizes.kinds[0] if len(sizes.kinds) == 1 else None,
        "partition.train_group": sizes.train_group,
        "partition.train_size": sizes.train_size,
        "lengths": sizes.lengths,
        "holdout_sizes": sizes.holdout_sizes,
        "n_partitions": design.n_partitions,
        "trials_setup": design.trials_setup,
        "pairing": scoring.pairing,
        "ties": scoring.ties,
        "quality": scoring.quality,
        "seed": design.seed,
    }
    return [
        shlex.quote(f"{name}={value if isinstance(value, str) else as_typed(value)}")
        for name, value in options.items()
        if value is not None
    ]
