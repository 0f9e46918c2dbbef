# Hyperopt's TPE, in an environment of its own. Its defaults, but for the few startup trials.
_target_: taskselect.automl.optimizers.external.Hyperopt
requirements: ["hyperopt>=0.3,<0.4"]
startup_trials: 6
candidates: 24
