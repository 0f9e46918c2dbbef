# The baseline with the optimizer `hyperopt`, whatever the study's is.
defaults:
  - /optimizer@system.optimizer: hyperopt
  - _self_
system:
  _target_: taskselect.automl.standin.StandIn
  space: ${space}
