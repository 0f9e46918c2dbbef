# SMAC3 itself, in an environment of its own. Its defaults, but for the few startup trials.
_target_: taskselect.automl.optimizers.external.Smac
requirements: ["smac>=2.4,<3"]
startup_trials: 6
candidates: 10000
retrain_after: 8
