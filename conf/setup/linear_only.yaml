# Tries only linear models. The demo's gate starts from it.
defaults: [baseline, _self_]
system:
  families: [linear]
