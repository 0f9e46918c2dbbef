# The primary config of a study. `options` is the schema in commands/study/options.py.
defaults:
  - options
  - _self_
  - tasks: null
  - optimizer: tpe
  - space: full
  - executor: local
  - partition: both
  - study: demo

name: ${hydra:runtime.choices.study}
