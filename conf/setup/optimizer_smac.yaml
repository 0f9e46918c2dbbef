# The baseline with the optimizer `smac`, whatever the study's is.
defaults:
  - /optimizer@system.optimizer: smac
  - _self_
system:
  _target_: taskselect.automl.standin.StandIn
  space: ${space}
