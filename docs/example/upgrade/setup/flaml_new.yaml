# The upgrade: FLAML 2.8.0, with the newest libraries that it accepts.
defaults: [flaml_old, _self_]
system:
  requirements: ["flaml[automl]==2.8.0"]
