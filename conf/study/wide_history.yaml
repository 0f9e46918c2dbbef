# @package _global_
# The published wide study: `wide`, and one repeat of more setups, from which the oracle and
# `calibrated` learn. It is a study of its own because `pretrained` needs PyTorch.
defaults:
  - wide

setups:
  - baseline
  - dnn_only
  - transfer
  - budget_5x
  - library_swap
  - pretrained
  - optimizer_random
  - optimizer_hyperband
fewer_repeats:
  pretrained: 1
  optimizer_random: 1
  optimizer_hyperband: 1
